"""Writing records, and deriving the tables that follow from them."""

import json
from collections.abc import Callable, Iterable

import apsw
import msgspec

from backstory import log
from backstory.errors import InvalidInputError, StoreError
from backstory.store import kinds
from backstory.store.archive import summaries
from backstory.store.database import Store, new_id
from backstory.store.records import blanking, history
from backstory.store.records.history import Body, Record
from backstory.text import times

_REFUSALS = (apsw.ConstraintError, apsw.MismatchError, apsw.BindingsError, apsw.TooBigError, apsw.SQLError)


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
    return not failure(store, lambda: use(store, record))


def failure(store: Store, action: Callable[[], None]) -> str | None:
    """Runs an action on data that may be malformed. If it is, that has no effect, and the cause is returned.

    A failure of the machine, such as a full disk, is raised.
    """
    store.run("SAVEPOINT attempt")
    try:
        action()
    except (OSError, MemoryError, ImportError):
        raise
    except Exception as error:
        if isinstance(error, StoreError) and not isinstance(error.__cause__, _REFUSALS):
            raise
        store.run("ROLLBACK TO attempt; RELEASE attempt")
        return log.cause(error.__cause__ or error)
    store.run("RELEASE attempt")
    return None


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
    else:  # a store and its copy may each have sent it, and the name that the hub kept stands
        reassign(store, record.id, record.device)


def reassign(store: Store, record: str, device: str) -> None:
    """Names another device as a stored record's writer."""
    if store.rows(
        "UPDATE records SET device = ?1 WHERE id = ?2 AND device != ?1 RETURNING 1", (device, record)
    ):
        derive(store, *history.select(store, "WHERE id = ?", (record,)))
