"""Pauses and the preamble. They are so few that they are read straight from their records."""

from backstory.store import records
from backstory.store.database import Store, new_id
from backstory.store.projects import FAMILY

_LATEST = "AND +kind = 'switch' ORDER BY clock DESC, device DESC LIMIT 1"


def is_paused(store: Store, project: str) -> bool:
    sql = f"SELECT body ->> 'paused' FROM records WHERE target IN {FAMILY} {_LATEST}"
    return bool(store.value(sql, {"project": project}))


def set_paused(store: Store, project: str, paused: bool) -> None:
    records.append(store, "switch", project, {"paused": paused})


def preamble(store: Store) -> str:
    sql = f"SELECT body ->> 'text' FROM records WHERE target BETWEEN 'pre_' AND 'pre_~' {_LATEST}"
    return store.value(sql) or ""


def set_preamble(store: Store, text: str) -> None:
    # Each wording has its own id, so that purging one does not bar the next.
    records.append(store, "switch", new_id("pre"), {"text": text})


def derive(store: Store, record: records.Record) -> None:
    """Nothing is derived."""
