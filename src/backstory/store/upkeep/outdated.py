"""Which derived parts are out of date. Every sync asks, so this imports none of the code that redoes them."""

from typing import NamedTuple

from backstory.store import versions
from backstory.store.database import Store


class Progress(NamedTuple):
    """How many rows of a part are redone. The total is 0 until it has begun."""

    name: str
    done: int = 0
    total: int = 0


class Version(NamedTuple):
    """A part's row of `versions`. Its stage is None unless it is being redone."""

    name: str
    version: int
    stage: int | None
    place: int | str | None
    done: int
    total: int


def parts(store: Store) -> list[Progress]:
    """The parts that are out of date, in the order of `versions.DERIVED`."""
    rows = stored(store)
    return [
        Progress(name, row.done, row.total) if row and row.version == wanted else Progress(name)
        for name, wanted in versions.DERIVED.items()
        if not (row := rows.get(name)) or row.version != wanted or row.stage is not None
    ]


def stored(store: Store) -> dict[str, Version]:
    return {row.name: row for row in store.select(Version, "SELECT * FROM versions")}
