"""The sessions and notes that were not read in, because they belong to an excluded directory."""

import json
from collections.abc import Sequence

from backstory.store.database import Store

_LIFTED = "FROM left_out WHERE directory NOT IN (SELECT value FROM json_each(?))"


def add(store: Store, session: str, path: str, directory: str) -> None:
    store.run("INSERT OR IGNORE INTO left_out VALUES (?, ?, ?)", (session, path, directory))


def directory_of(store: Store, session: str) -> str | None:
    """The excluded directory because of which a session, given as `agent/id`, was passed over."""
    return next(iter(store.column("SELECT directory FROM left_out WHERE session = ?", (session,))), None)


def lifted(store: Store, excluded: Sequence[str]) -> list[str]:
    """The sources in which something was passed over that is excluded no longer."""
    return store.column(f"SELECT DISTINCT path {_LIFTED}", (json.dumps(excluded),))


def lift(store: Store, excluded: Sequence[str]) -> None:
    """Has those sources read from their beginnings. The caller holds the sync's lock."""
    if lifted(store, excluded):
        with store.writing():
            store.run(f"DELETE FROM sources WHERE path IN (SELECT path {_LIFTED})", (json.dumps(excluded),))
            store.run(f"DELETE {_LIFTED}", (json.dumps(excluded),))
