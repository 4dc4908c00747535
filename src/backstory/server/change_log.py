"""The hub's log: the latest version of every change, in the order of arrival."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from backstory.server.log_database import Connection, Database
from backstory.store.records import blanking
from backstory.store.records.blanking import Redaction
from backstory.store.records.erasures import ERASURES
from backstory.store.rows import Row
from backstory.store.sync import faults
from backstory.store.sync.changes import (
    Change,
    RecallChange,
    RecordChange,
    SessionChange,
    StepChange,
    encode,
    subject_of,
)

PAGE_CHANGES = 4000
PAGE_BYTES = 4 << 20

_IDS_PER_QUERY = 1000


class State(NamedTuple):
    id: str
    secret: str
    head: int  # the last change's number
    clock: int  # the latest of all clocks
    erased: int  # the last erasure's number
    wiped: int  # the last erasure of which no trace is left
    mark: str  # random, and new with each append; a log restored from a backup lacks the later ones


class Page(NamedTuple):
    changes: list[bytes]
    names: dict[str, str]  # of the devices that wrote them
    after: int
    more: bool


def state(database: Database) -> State:
    with database.reading() as connection:
        return _state(connection)


def _state(connection: Connection) -> State:
    sql = """SELECT id, secret, head, clock, erased, wiped, coalesce(mark, '')
             FROM hub_state LEFT JOIN hub_marks ON seq = head"""
    return State(*connection.rows(sql)[0])


def has_mark(database: Database, seq: int, mark: str) -> bool:
    with database.reading() as connection:
        return not seq or connection.rows("SELECT mark FROM hub_marks WHERE seq = ?", (seq,)) == [(mark,)]


def read(database: Database, after: int, last: int, *, erasures_only: bool = False) -> Page:
    """The next changes up to number `last`, led by the sessions that their steps belong to."""
    if after >= last:
        return Page([], {}, after, more=False)
    where = f"FROM hub_changes WHERE seq > ? AND seq <= ? {'AND erases = 1' if erasures_only else ''}"
    sized = f"SELECT seq, length(body) AS size {where} ORDER BY seq LIMIT {PAGE_CHANGES}"
    filled = f"""SELECT seq FROM (SELECT seq, sum(size) OVER so_far AS total, count(*) OVER so_far AS number
                                  FROM ({sized}) AS sized WINDOW so_far AS (ORDER BY seq)) AS summed
                 WHERE total >= {PAGE_BYTES} OR number = {PAGE_CHANGES} ORDER BY seq LIMIT 1"""
    with database.reading() as connection:
        ((end,),) = connection.rows(filled, (after, last)) or [(last,)]
        rows = connection.rows(f"SELECT id, subject, device, body {where} ORDER BY seq", (after, end))
        subjects = {subject for name, subject, _, _ in rows if subject and not name.startswith("rec_")}
        missing = subjects.difference(row[0] for row in rows)
        rows[:0] = _by_id(connection, "SELECT id, subject, device, body FROM hub_changes", missing)
        names = list(_by_id(connection, "SELECT id, name FROM hub_devices", {row[2] for row in rows}))
    return Page([_as_json(*row) for row in rows], dict(names), end, more=end < last)


def _as_json(name: str, subject: str, device: str, body: bytes) -> bytes:
    """A row's body or, if that is damaged and would spoil the whole reply, what else is known of it."""
    try:
        msgspec.json.decode(body, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return msgspec.json.encode({"id": name, "subject": subject, "device": device})
    return body


def _by_id(connection: Connection, sql: str, ids: Iterable[str]) -> Iterator[Row]:
    ids = list(ids)
    for start in range(0, len(ids), _IDS_PER_QUERY):
        some = ids[start : start + _IDS_PER_QUERY]
        yield from connection.rows(f"{sql} WHERE id IN ({', '.join('?' * len(some))})", some)


def append(
    database: Database, changes: Sequence[Change], after: int, vouched: int
) -> tuple[int, State] | None:
    """Returns the head before, and the state after. Changes that the log already has are passed over.

    Refuses all, with None, if their writer must first read on from `after`: to erase what was purged meanwhile,
    or to learn that another device has taken a session over.
    """
    rows = {change.id: _row(change) for change in changes}
    with database.writing() as connection:
        before = _state(connection)
        known = {
            row[0]: row[1:] for row in _by_id(connection, "SELECT id, device, clock FROM hub_changes", rows)
        }
        latest = {change.id: change for change in changes}.values()
        if after < before.erased or any(
            _is_overtaken(each, vouched, *known[each.id]) for each in latest if each.id in known
        ):
            return None
        new = [each for each in latest if each.id not in known or _replaces(each, *known[each.id])]
        if not new:
            return before.head, before
        list(_by_id(connection, "DELETE FROM hub_changes", (each.id for each in new if each.id in known)))
        connection.insert(
            "hub_changes", [(seq, *rows[each.id]) for seq, each in enumerate(new, before.head + 1)]
        )
        erased = before.erased
        for seq, each in enumerate(new, before.head + 1):
            if isinstance(each, RecordChange) and each.kind in ERASURES:
                (_purge if each.kind == "purge" else _redact)(connection, each)
                erased = seq
        head, clock = before.head + len(new), max(before.clock, *(each.clock for each in new))
        mark = os.urandom(8).hex()
        connection.rows("INSERT INTO hub_marks VALUES (?, ?)", (head, mark))
        connection.rows("UPDATE hub_state SET head = ?, clock = ?, erased = ?", (head, clock, erased))
    return before.head, before._replace(head=head, clock=clock, erased=erased, mark=mark)


def _row(change: Change) -> Row:
    erases = isinstance(change, RecordChange) and change.kind in ERASURES
    return change.id, subject_of(change), change.device, change.clock, int(erases), encode(change)


def _is_overtaken(change: Change, vouched: int, device: str, clock: int) -> bool:
    # Its steps would otherwise appear under the other device's name.
    return isinstance(change, SessionChange) and device != change.device and vouched < change.clock <= clock


def _replaces(change: Change, device: str, clock: int) -> bool:
    if isinstance(change, RecordChange) or change.clock <= clock:
        return False
    return not isinstance(change, RecallChange) or device == change.device


def _purge(connection: Connection, purge: RecordChange) -> None:
    connection.rows("DELETE FROM hub_changes WHERE subject = ?", (purge.target,))
    named = [purge.target, *purge.body.get("steps", ())]
    list(
        _by_id(
            connection,
            "DELETE FROM hub_changes",
            (name for name in named if not name.startswith(("rec_", "rcl_"))),
        )
    )


def _redact(connection: Connection, redaction: RecordChange) -> None:
    target, spans = redaction.target, [msgspec.convert(redaction.body, Redaction)]
    for (body,) in connection.rows("SELECT body FROM hub_changes WHERE id = ?", (target,)):
        change = faults.read(body)
        if faults.of(change):  # no store can use it, and where its text lies is not certain
            connection.rows("DELETE FROM hub_changes WHERE id = ?", (target,))
            return
        if isinstance(change, RecordChange):
            change.body = blanking.blanked(target, change.body, spans)
        elif isinstance(change, StepChange | SessionChange):
            change = replace(change, **blanking.blanked(target, asdict(change), spans))
        change.unknown = blanking.blanked_unknown(change.unknown or {}, spans) or None
        connection.rows("UPDATE hub_changes SET body = ? WHERE id = ?", (encode(change), target))


def wipe(database: Database) -> None:
    """Leaves what was erased in no byte of the log, if that is still to be done."""
    before = state(database)
    if before.wiped < before.erased:
        database.wipe()
        with database.writing() as connection:
            connection.rows("UPDATE hub_state SET wiped = ? WHERE wiped < ?", (before.erased, before.erased))
