"""Writing records, and deriving the tables that follow from them."""

import json
from collections.abc import Callable, Iterable

import apsw
import msgspec

from backstory.errors import InvalidInputError, StoreError
from backstory.store import kinds
from backstory.store.archive import summaries
from backstory.store.database import Store, new_id
from backstory.store.records import blanking, history
from backstory.store.records.history import Body, Record
from backstory.text import times


class MalformedRecordError(InvalidInputError):
    """A record's body does not fit its kind."""


def append(store: Store, target: str, body: Body, at: int | None = None) -> None:
    """Writes a change made on this device."""
    with store.writing():
        head = new_id("rec"), store.device, store.tick(), at or times.now()
        _insert(store, Record(*head, body.KIND, target, history.given(body)))


def merge(store: Store, records: Iterable[Record]) -> None:
    """Takes in other stores' records. Any order, and any repeat, gives the same state."""
    with store.writing(), summaries.deferred(store):
        for record in records:
            take(store, record)


def take(store: Store, record: Record) -> None:
    """Takes in one record of another store, within a transaction."""
    check(record)
    store.run("UPDATE meta SET value = max(value, ?) WHERE key = 'clock'", (record.clock,))
    _insert(store, record)


def check(record: Record) -> None:
    """Refuses a record whose body does not fit its kind."""
    try:
        msgspec.convert(record.body, kinds.named(record.kind).body)
    except msgspec.ValidationError as error:
        raise MalformedRecordError(f"{record.id} is not a {record.kind}: {error}") from None


def derive(store: Store, record: Record) -> None:
    if update := kinds.named(record.kind).derive:
        for affected in update(store, record) or ():
            derive(store, affected)


def attempt(store: Store, record: Record, use: Callable[[Store, Record], None]) -> bool:
    """Uses a record that may be malformed. If it is, that has no effect, and False is returned."""
    store.run("SAVEPOINT record")
    try:
        use(store, record)
    except (InvalidInputError, StoreError, LookupError, TypeError, ValueError) as error:
        refused = isinstance(error.__cause__, apsw.ConstraintError | apsw.MismatchError | apsw.BindingsError)
        if isinstance(error, StoreError) and not refused:
            raise
        store.run("ROLLBACK TO record; RELEASE record")
        return False
    store.run("RELEASE record")
    return True


def _insert(store: Store, record: Record) -> None:
    if kinds.named(record.kind).erased is not kinds.Erased.NEVER:
        if store.value("SELECT 1 FROM purged WHERE target = ?", (record.target,)):
            return
        if redactions := blanking.of_targets(store, [record.id]).get(record.id):
            record = record._replace(body=blanking.blanked(record.id, record.body, redactions))
    values = record._asdict() | {"body": json.dumps(record.body, ensure_ascii=False)}
    sql = (
        "INSERT OR IGNORE INTO records VALUES (:id, :device, :clock, :at, :kind, :target, :body) RETURNING 1"
    )
    if store.rows(sql, values):
        derive(store, record)
