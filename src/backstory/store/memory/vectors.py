"""Entries' vectors. They are derived on each device, and tagged with the model that made them."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from backstory.store.database import Store

# Two ranges, because an index cannot serve `<>`.
_OF_ANOTHER = "(model < :model OR model > :model)"


class Waiting(NamedTuple):
    revision: int
    text: str
    cues: list[str]


class Change(NamedTuple):
    revision: int
    number: int
    place: str
    imported_from: str | None
    start: bytes | None  # of its vectors; None for an entry that has none, or is no longer active


def follow(store: Store, number: int, *, reworded: bool) -> None:
    """Notes that an entry changed. It keeps its vectors only while it is active and its words are the same."""
    store.run(
        """REPLACE INTO entry_vectors (number, model, vectors)
           SELECT number, iif(active, iif(?2, '', coalesce(model, '')), NULL), iif(active AND NOT ?2, vectors, NULL)
           FROM (SELECT ?1 AS number) LEFT JOIN entries USING (number) LEFT JOIN entry_vectors USING (number)""",
        (number, reworded),
    )


def add(store: Store, numbers: Iterable[int]) -> None:
    """Notes new entries that are active, and so wait for their vectors."""
    sql = "REPLACE INTO entry_vectors (number, model) SELECT value, '' FROM json_each(?)"
    store.run(sql, (json.dumps(list(numbers)),))


def waiting(store: Store, model: str, limit: int) -> list[Waiting]:
    """Some of the active entries that lack this model's vectors."""
    sql = f"SELECT revision, text, cues FROM entry_vectors JOIN entries USING (number) WHERE {_OF_ANOTHER} LIMIT :limit"
    return store.select(Waiting, sql, {"model": model, "limit": limit}, cues=json.loads)


def count_waiting(store: Store, model: str) -> int:
    return int(store.value(f"SELECT count(*) FROM entry_vectors WHERE {_OF_ANOTHER}", {"model": model}))


def save(store: Store, model: str, by_revision: Iterable[tuple[int, bytes]]) -> None:
    """Stores vectors, except for an entry that has changed since it was read, which stays waiting."""
    with store.writing():
        store.run_many(
            """REPLACE INTO entry_vectors (number, model, vectors)
               SELECT number, ?, ? FROM entry_vectors WHERE revision = ?""",
            [(model, vectors, revision) for revision, vectors in by_revision],
        )


def latest_revision(store: Store) -> int:
    return int(store.value("SELECT coalesce(max(revision), 0) FROM entry_vectors"))


def changes(store: Store, model: str, after: int, size: int, limit: int) -> list[Change]:
    """The changes after a revision, in order, each with the first `size` bytes of its vectors."""
    return store.select(
        Change,
        """SELECT revision, number, coalesce(place, '') AS place, imported_from,
                  iif(model = ?, substr(vectors, 1, ?), NULL) AS start
           FROM entry_vectors LEFT JOIN entries USING (number) WHERE revision > ? ORDER BY revision LIMIT ?""",
        (model, size, after, limit),
    )


def of_entries(store: Store, model: str, numbers: Iterable[int]) -> dict[int, bytes]:
    sql = "SELECT number, vectors FROM json_each(?) j CROSS JOIN entry_vectors ON number = j.value WHERE +model = ?"
    return dict(store.rows(sql, (json.dumps(list(numbers)), model)))
