"""Checking the database."""

from collections.abc import Iterator

from backstory.errors import StoreError
from backstory.store.database import Store, path


def faults(store: Store) -> Iterator[tuple[str, str]]:
    """Each problem, with its fix."""
    if (verdict := store.column("PRAGMA quick_check(3)")) != ["ok"]:
        yield f"The store is corrupt: {' '.join(verdict[0].split())}", _restore(store.home)


def advice(error: StoreError, home: str) -> str:
    """For a store that does not open."""
    return (
        _restore(home) if "corrupt" in str(error) else "Remove that cause, then run `backstory doctor` again."
    )


def _restore(home: str) -> str:
    return (
        f"Move {path(home)} and its -wal file aside, and put a backup in its place. "
        "Without one, `backstory sync` reads again the logs that the agents still have."
    )
