"""Checking the database."""

from collections.abc import Iterator

from backstory.errors import StoreError
from backstory.store.archive.steps import TURNS
from backstory.store.database import CorruptStoreError, NewerStoreError, Store

_REBUILD = "Run `backstory doctor --rebuild`."
RESTORE = (
    "Put a backup in its place with `backstory backup DIR --restore --yes`. Without one, move backstory.db and its "
    "-wal file aside; `backstory sync` then reads again what the agents' logs and your hub still have."
)
_MEND = (
    "A failing disk does this, and so does a tool that copies or syncs the file while it is in use. "
    f"{_REBUILD} It saves all that can be read, and keeps the damaged file. If it cannot: {RESTORE}"
)
_UNINDEXED = f"""SELECT (SELECT count(*) FROM entries WHERE active) != (SELECT count(*) FROM entry_terms)
    OR (SELECT count(*) FROM steps WHERE role IN {TURNS[:2]} AND NOT rewound) > (SELECT count(*) FROM step_words)"""


def damage(store: Store) -> str | None:
    """The first thing that SQLite finds wrong with the file."""
    try:
        verdict = store.value("PRAGMA integrity_check(1)")
    except CorruptStoreError as error:
        verdict = str(error.__cause__)
    return None if verdict == "ok" else " ".join(verdict.replace("*** in database main ***", "").split())


def faults(store: Store) -> Iterator[tuple[str, str]]:
    """Each problem, with its fix."""
    if found := damage(store):
        yield f"The store is corrupt: {found}", _MEND
    elif store.value(_UNINDEXED):
        yield "The search indexes lack some of what is stored.", _REBUILD


def explanation(error: StoreError) -> tuple[str, str]:
    """For a store that does not open: the problem and its fix."""
    if isinstance(error, CorruptStoreError):
        return f"The store is corrupt: {error.__cause__}.", _MEND
    if isinstance(error, NewerStoreError):
        return str(error), "Install that version again. This one has changed nothing in the store."
    return str(error), "Remove that cause, then run `backstory doctor` again."
