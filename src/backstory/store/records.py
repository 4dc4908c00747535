"""Records: the changes from which entries and projects are derived."""

import json
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from backstory.store.database import Row, Store, new_id
from backstory.text import times

# The module whose `derive(store, record)` brings the derived tables up to date with a kind of record.
_DERIVED_BY = {
    "entry": "memory.entries",
    "amend": "memory.entries",
    "checkout": "projects",
    "merge": "projects",
    "purge": "erasure.purges",
    "redaction": "erasure.purges",
    "feedback": "memory.feedback",
    "topic": "memory.topics",
    "suggestion": "memory.suggestions",
    "switch": "memory.switches",
}


class Record(NamedTuple):
    id: str
    device: str
    clock: int
    at: int
    kind: str
    target: str
    body: Mapping[str, Any]


def append(store: Store, kind: str, target: str, body: Mapping[str, Any], at: int | None = None) -> None:
    """Writes a change made on this device."""
    with store.writing():
        _insert(
            store, Record(new_id("rec"), store.device, store.tick(), at or times.now(), kind, target, body)
        )


def merge(store: Store, records: Iterable[Record]) -> None:
    """Takes in other stores' records. Any order, and any repeat, gives the same state."""
    with store.writing():
        for record in records:
            store.run("UPDATE meta SET value = max(value, ?) WHERE key = 'clock'", (record.clock,))
            _insert(store, record)


def of_target(store: Store, target: str) -> list[Record]:
    return _records(store.rows("SELECT * FROM records WHERE target = ? ORDER BY clock, device", (target,)))


def everything(store: Store) -> list[Record]:
    return _records(store.rows("SELECT * FROM records ORDER BY clock, device"))


def _records(rows: list[Row]) -> list[Record]:
    return [Record._make((*row[:-1], json.loads(row[-1]))) for row in rows]


def _insert(store: Store, given: Record) -> None:
    if not (record := import_module("backstory.store.erasure.purges").admitted(store, given)):
        return  # its target was purged
    values = (*record[:-1], json.dumps(record.body, ensure_ascii=False))
    is_new = store.rows("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING 1", values)
    if is_new:
        derive(store, record)


def derive(store: Store, record: Record) -> None:
    # A kind from a later version is kept for that version to derive.
    if record.kind in _DERIVED_BY:
        import_module(f"backstory.store.{_DERIVED_BY[record.kind]}").derive(store, record)
