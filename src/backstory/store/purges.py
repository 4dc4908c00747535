"""Purge records. They hold no text, always win, and erase their target wherever it is or later arrives.

The target is the id of an entry or a turn, or `agent/id` for a session.
"""

from backstory.store import entries, records, steps
from backstory.store.database import Store


def derive(store: Store, record: records.Record) -> None:
    agent, is_session, session = record.target.partition("/")
    if is_session:
        for number in store.column(
            "DELETE FROM sessions WHERE id = ? AND agent = ? RETURNING number", (session, agent)
        ):
            steps.remove(store, *steps.span(number))
    elif record.target.startswith("ent_"):
        entries.derive(store, record)
    elif number := store.value("SELECT number FROM steps WHERE id = ?", (record.target,)):
        steps.remove(store, number, number)
        steps.summarise(store, steps.session_of(number))


def targets(store: Store) -> set[str]:
    return set(store.column("SELECT target FROM records WHERE kind = 'purge'"))
