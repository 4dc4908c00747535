"""What this device has yet to send to its hub. Triggers fill the outbox, so no writer needs to know of it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import msgspec

from backstory.store import journal
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.erasures import ERASURES
from backstory.store.sync import kept_off, placement, set_aside, unknown_parts
from backstory.store.sync.changes import SESSION_FACTS, Change, RecallChange, RecordChange, SessionChange

# A parcel is closed at either bound, so one long turn may take it past the second.
PARCEL_CHANGES = 2000
PARCEL_CHARS = 2 << 20


class Waiting(NamedTuple):
    number: int
    type: str
    id: str
    edits: int
    since: int
    done: int


class Parcel:
    """The changes for one request, and the rows of the outbox that they settle."""

    def __init__(self, size: int = PARCEL_CHANGES) -> None:
        self.changes: list[Change] = []
        self.whole: list[Waiting] = []
        self.partial: Waiting | None = None
        self._size, self._chars = size, 0

    @property
    def is_full(self) -> bool:
        return len(self.changes) >= self._size or self._chars >= PARCEL_CHARS

    def add(self, change: Change, chars: int = 0) -> None:
        self.changes.append(change)
        self._chars += chars


def link(store: Store) -> str | None:
    """What `save_link` was given, or None before joining."""
    return next(iter(store.column("SELECT state FROM hub_link")), None)


def save_link(store: Store, state: str) -> None:
    """From now on, changes are queued."""
    store.run("INSERT INTO hub_link VALUES (1, 1, ?1) ON CONFLICT DO UPDATE SET state = ?1", (state,))


def unlink(store: Store) -> None:
    with store.writing():
        store.run("DELETE FROM hub_link; DELETE FROM outbox; DELETE FROM set_aside")


@contextmanager
def bypassed(store: Store) -> Iterator[None]:
    """A transaction for what comes from the hub, and so need not go there."""
    with store.writing():
        store.run("UPDATE hub_link SET queueing = 0")
        yield
        store.run("UPDATE hub_link SET queueing = 1")


def fill(store: Store, vouched: int) -> None:
    """Queues all that this device wrote, and what others wrote up to the clock `vouched`."""
    for type_, table, name in (
        ("record", "records", "id"),
        ("session", "sessions", "agent || '/' || id"),
        ("recall", "recalls", "id"),
        ("unknown", "(SELECT * FROM unknown_parts WHERE type IS NOT NULL)", "id"),
    ):
        store.run(
            f"""INSERT INTO outbox (type, id) SELECT ?, {name} FROM {table} WHERE device = ? OR clock <= ?
                ORDER BY clock ON CONFLICT DO UPDATE SET edits = edits + 1, since = 0, done = 0""",
            (type_, store.device, vouched),
        )


def withhold_erasures(store: Store) -> None:
    """For a device that may not write: its purges and redactions stay here, also if it may write later."""
    sql = f"""INSERT OR IGNORE INTO unsent_erasures SELECT id FROM records CROSS JOIN outbox USING (id)
              WHERE kind IN {ERASURES} AND device = ?"""
    store.run(sql, (store.device,))


def count(store: Store) -> int:
    """How many records, sessions and recalls wait, without those of projects kept off the hub."""
    private = kept_off.Projects(store)
    return sum(not private.cover(*each) for each in store.rows("SELECT type, id FROM outbox WHERE NOT held"))


def gather(store: Store, vouched: int, size: int = PARCEL_CHANGES) -> Parcel:
    """The next changes to send. Those of other devices go only up to the clock `vouched`."""
    parcel = Parcel(size)
    with store.writing():
        _fill_parcel(store, parcel, vouched)
        unknown_parts.restore(store, parcel.changes)
    return parcel


def _fill_parcel(store: Store, parcel: Parcel, vouched: int) -> None:
    private = kept_off.Projects(store)
    # Records go first: they are few, and a purge should not wait behind a long history.
    adders = {"record": _add_record, "session": _add_session, "recall": _add_recall, "unknown": _add_unknown}
    for type_, add in adders.items():
        for waiting in _ready(store, type_):
            if parcel.is_full:
                return
            if private.cover(type_, waiting.id):
                store.run("UPDATE outbox SET held = 1 WHERE number = ?", (waiting.number,))
            elif cause := journal.failure(store, partial(add, store, parcel, waiting, vouched)):
                set_aside.add_queued(store, type_, waiting.id, f"It cannot be read here: {cause}.")
                parcel.whole.append(waiting)


def _ready(store: Store, type_: str) -> Iterator[Waiting]:
    sql = """SELECT number, type, id, edits, since, done FROM outbox
             WHERE type = ? AND NOT held AND number > ? ORDER BY number LIMIT 200"""
    last = 0
    while page := store.select(Waiting, sql, (type_, last)):
        yield from page
        last = page[-1].number


def _add_record(store: Store, parcel: Parcel, waiting: Waiting, vouched: int) -> None:
    where = "WHERE id = ? AND (device = ? OR clock <= ?) AND id NOT IN unsent_erasures"
    for record in history.select(store, where, (waiting.id, store.device, vouched)):
        parcel.add(RecordChange(**record._asdict()), len(json.dumps(record.body, ensure_ascii=False)))
        if record.kind in ("entry", "amend"):
            kept_off.release_entry(store, record.target)
    parcel.whole.append(waiting)


def _add_unknown(store: Store, parcel: Parcel, waiting: Waiting, vouched: int) -> None:
    if (change := unknown_parts.whole(store, waiting.id)) and change.clock <= vouched:
        parcel.add(change, store.value("SELECT length(fields) FROM unknown_parts WHERE id = ?", (change.id,)))
    parcel.whole.append(waiting)


def _add_session(store: Store, parcel: Parcel, waiting: Waiting, vouched: int) -> None:
    where, key = "WHERE agent = ? AND id = ?", waiting.id.split("/", 1)
    if store.value(
        f"SELECT 1 FROM sessions {where} AND device != ? AND clock > ?", (*key, store.device, vouched)
    ):
        # Another device wrote to it after this one did. Adding to a session makes it one's own.
        with bypassed(store):
            store.run(
                f"UPDATE sessions SET device = ?, clock = ? {where}", (store.device, store.tick(), *key)
            )
    facts = ", ".join(f"'{name}', {name}" for name in SESSION_FACTS)
    for number, text in store.rows(f"SELECT number, json_object({facts}) FROM sessions {where}", key):
        session = SessionChange(waiting.id, **json.loads(text))
        parcel.add(session)
        first, last = steps.span(number)
        claims = placement.claims(store, number)
        done = waiting.done
        while page := steps.placed(store, first + done + 1, last, waiting.since, 200):
            for step in page:
                writer = session.device if step.clock <= vouched else store.device
                change = placement.as_change(step, writer, waiting.id, claims.get(step.id, step.position))
                parcel.add(change, len(step.text) + len(step.paths or ""))
                done = step.position
                if parcel.is_full:
                    parcel.partial = waiting._replace(done=done)
                    return
    parcel.whole.append(waiting)


def _add_recall(store: Store, parcel: Parcel, waiting: Waiting, vouched: int) -> None:
    sql = """SELECT json_object(
                 'type', 'recall', 'id', id, 'device', device, 'clock', clock, 'at', at, 'kind', kind, 'via', via,
                 'agent', agent, 'session', session, 'project', project, 'tokens', tokens, 'budget', budget,
                 'prompt_hash', prompt_hash, 'quiet', quiet, 'resets', json(iif(resets, 'true', 'false')),
                 'inherits', json(inherits), 'tool', tool, 'action', action,
                 'items', json((SELECT json_group_array(json_array(item, score, marks) ORDER BY rank)
                                FROM recall_items WHERE recall = number)))
             FROM recalls WHERE id = ? AND (device = ? OR clock <= ?)"""
    for text in store.column(sql, (waiting.id, store.device, vouched)):
        parcel.add(msgspec.json.decode(text, type=RecallChange), len(text))
    parcel.whole.append(waiting)


def delivered(store: Store, whole: Iterable[Waiting], partial: Waiting | None = None) -> None:
    """What changed again while it was on its way stays queued."""
    unchanged = "WHERE number = ? AND edits = ?"
    store.run_many(f"DELETE FROM outbox {unchanged}", [(each.number, each.edits) for each in whole])
    if partial:
        store.run(f"UPDATE outbox SET done = ? {unchanged}", (partial.done, partial.number, partial.edits))
