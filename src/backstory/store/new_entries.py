"""Storing many new entries at once. The tables end up as `journal.take` would leave them, several times sooner."""

import json
from collections.abc import Sequence
from json.encoder import encode_basestring
from typing import NamedTuple

import msgspec

from backstory.store import journal
from backstory.store.database import Store
from backstory.store.memory import entries, vectors, vocabulary
from backstory.store.records import history
from backstory.store.records.entries import NewEntry
from backstory.store.records.history import Record
from backstory.store.rows import Row

# Settings for `add`: the indexes fit the cache and reach the file seldom, and no temporary file undoes a statement.
IN_BULK = {"cache_size": -32_000, "wal_autocheckpoint": 16_000, "temp_store": 2}

_COLUMNS = ("id", "device", "clock", "at", "purged", "digest", *NewEntry.__struct_fields__)


class Head(NamedTuple):
    """An entry's record, without its kind and body."""

    id: str
    device: str
    clock: int
    at: int
    target: str

    def record(self, body: NewEntry) -> Record:
        return Record(self.id, self.device, self.clock, self.at, body.KIND, self.target, history.given(body))


class Prepared(NamedTuple):
    head: Head
    body: NewEntry
    record: Row
    entry: Row
    indexed: vocabulary.Indexed | None  # None for one that is forgotten


def prepare(head: Head, body: NewEntry) -> Prepared:
    """The rows of an entry that has no other version. This needs no store, so no other writer waits for it."""
    record = (
        head.id,
        head.device,
        head.clock,
        head.at,
        body.KIND,
        head.target,
        msgspec.json.encode(body).decode(),
    )
    fields = [_list(each) if isinstance(each, list) else each for each in msgspec.structs.astuple(body)]
    entry = head.target, head.device, head.clock, head.at, False, entries.digest(body.text), *fields
    indexed = None if body.forgotten else vocabulary.indexed(body.text, body.cues)
    return Prepared(head, body, record, entry, indexed)


def _list(texts: list[str]) -> str:
    """Spelt as `records.entries.derive` spells it, which compares cues as text."""
    return f"[{', '.join(map(encode_basestring, texts))}]"


def add(store: Store, prepared: Sequence[Prepared]) -> None:
    """Stores the entries, within a transaction. Their clocks must come from `Store.tick`."""
    known = _known(store, [each.head.target for each in prepared])
    new = [each for each in prepared if each.head.target not in known]
    store.run_many("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", [each.record for each in new])
    first = store.value("SELECT coalesce(max(number), 0) + 1 FROM entries")
    store.run_many(
        f"INSERT INTO entries (number, {', '.join(_COLUMNS)}) VALUES (?{', ?' * len(_COLUMNS)})",
        [(number, *each.entry) for number, each in enumerate(new, first)],
    )
    active = {number: each.indexed for number, each in enumerate(new, first) if each.indexed}
    for number in (number for number in range(first, first + len(new)) if number not in active):
        vectors.follow(store, number, reworded=True)
    vectors.add(store, active)
    vocabulary.add(store, active)
    for each in prepared:
        if each.head.target in known:
            journal.take(store, each.head.record(each.body))


def _known(store: Store, ids: Sequence[str]) -> set[str]:
    """Those ids that were purged, or of which the store has a change or a later version."""
    sql = """SELECT value FROM json_each(?) WHERE value IN (SELECT target FROM purged)
             OR EXISTS (SELECT 1 FROM records WHERE target = value)
             OR EXISTS (SELECT 1 FROM entries WHERE lineage = value)"""
    return set(store.column(sql, (json.dumps(ids),)))
