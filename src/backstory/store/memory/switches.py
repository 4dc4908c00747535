"""Pauses and the preamble. They are so few that they are read straight from their records."""

from backstory.store.database import Store
from backstory.store.families import FAMILY

_LATEST = "AND +kind = 'switch' ORDER BY clock DESC, device DESC LIMIT 1"


def is_paused(store: Store, project: str) -> bool:
    sql = f"SELECT body ->> 'paused' FROM records WHERE target IN {FAMILY} {_LATEST}"
    return bool(store.value(sql, {"project": project}))


def preamble(store: Store) -> str:
    sql = f"SELECT body ->> 'text' FROM records WHERE target BETWEEN 'pre_' AND 'pre_~' {_LATEST}"
    return store.value(sql) or ""
