"""Purging: finding all that belongs to a target, writing its purge records, and clearing the traces.

What belongs to a target gets purge records of its own, from whichever device meets it first, so that the hub's
log only has to compare ids.
"""

import json
from collections.abc import Iterable

from backstory.errors import StoreError
from backstory.store import journal, kinds
from backstory.store.archive import moves, sessions, steps, summaries
from backstory.store.database import Store
from backstory.store.erasure import redactions
from backstory.store.records import history
from backstory.store.records.erasures import Purge

_STEPS_PER_RECORD = 10_000
_SESSION = "s.agent || '/' || s.id"
# All that belongs to the targets in `gone`. An entry is where its current version is.
_BELONGINGS = f"""
    SELECT id FROM entries WHERE lineage IN gone
    UNION SELECT lineage FROM entries WHERE superseded_by IS NULL AND project IN gone
    UNION SELECT id FROM projects WHERE root IN (SELECT root FROM projects WHERE id IN gone)
    UNION SELECT {_SESSION} FROM sessions s
          WHERE project IN gone OR (kind = 'subagent' AND agent || '/' || parent IN gone)
    UNION SELECT id FROM suggestions
          WHERE step IS NULL AND (entry IN gone OR text IN (SELECT text FROM entries WHERE id IN gone))
    UNION SELECT target FROM records WHERE {kinds.ERASED_WITH_PROJECT} AND body ->> 'project' IN gone"""


def reach(store: Store, target: str) -> list[str]:
    """The target and all that a purge of it takes along: an entry's versions and proposals, a session's
    sub-agents, and a project's entries, sessions, topics and suggestions."""
    lineage = store.value("SELECT lineage FROM entries WHERE id = ?", (target,))
    found = dict.fromkeys([target, lineage or target, *moves.parts(store, target)])
    sql = f"WITH gone AS (SELECT value FROM json_each(?1)) {_BELONGINGS} EXCEPT SELECT * FROM gone"
    while more := store.column(sql, (json.dumps(list(found)),)):
        found |= dict.fromkeys(more)
    return list(found)


def purge(store: Store, target: str) -> list[str]:
    """Erases all in the target's reach, and returns that. `wipe` then clears the traces."""
    with store.writing():
        found = reach(store, target)
        redactions.redact(store, redactions.title_made_of(store, target))
        _append(store, found)
        settle(store)
    return found


def settle(store: Store) -> None:
    """Purges what belongs to something purged but was written elsewhere meanwhile."""
    if not store.value("SELECT 1 FROM purged LIMIT 1"):
        return
    sql = f"""WITH gone AS NOT MATERIALIZED (SELECT target FROM purged)
              SELECT id FROM ({_BELONGINGS}) WHERE id NOT IN gone"""
    with store.writing():
        while late := store.column(sql):
            _append(store, late)
        store.run("DELETE FROM projects WHERE id IN (SELECT target FROM purged)")


def carry_over(source: Store, target: Store) -> None:
    """Repeats in `target` the purges and redactions of `source`, and keeps the same projects off the hub."""
    # With the checkouts, a project that `target` never saw gets the same id when its logs are read again.
    carried = f"kind IN {kinds.listed(kinds.Erased.NEVER)} OR kind IN ('checkout', 'placement', 'merge')"
    target.run_many("REPLACE INTO kept_off VALUES (?)", source.rows("SELECT * FROM kept_off"))
    target.run_many("REPLACE INTO purged_texts VALUES (?, ?)", source.rows("SELECT * FROM purged_texts"))
    journal.merge(target, history.select(source, f"WHERE {carried} ORDER BY clock, device"))
    settle(target)
    wipe(target)


def _append(store: Store, targets: Iterable[str]) -> None:
    for target in targets:
        session = sessions.number_of(store, target)
        sql = "SELECT id FROM steps WHERE number BETWEEN ? AND ?"
        named = store.column(sql, steps.span(session)) if session else []
        for start in range(0, len(named) or 1, _STEPS_PER_RECORD):
            journal.append(store, target, Purge(named[start : start + _STEPS_PER_RECORD]))


def wipe(store: Store) -> None:
    """Leaves what was erased in no byte of the database or its write-ahead log.

    It rewrites the whole file, and so does nothing unless something was erased since the last time.
    """
    if not (latest := store.value("SELECT value FROM meta WHERE key = 'traces'")):
        return
    indexes = """SELECT name FROM sqlite_schema
                 WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%' AND sql NOT LIKE '%fts5vocab%'"""
    with store.writing():
        summaries.recount_prompts(store)
        for index in store.column(indexes):
            # A full-text index only marks deleted rows until its parts are merged.
            store.run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    store.run("VACUUM")
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise StoreError(
            "Another process is still reading the store, so traces of erased text remain in its files. "
            "The next `backstory sync` clears them."
        )
    store.run("DELETE FROM meta WHERE key = 'traces' AND value = ?", (latest,))


def targets(store: Store) -> set[str]:
    return set(store.column("SELECT target FROM purged"))
