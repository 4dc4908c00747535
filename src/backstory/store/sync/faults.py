"""Telling a bad change from a sound one. What a later version adds, be it a kind, a role or a field, is not bad."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import msgspec

from backstory.store import journal
from backstory.store.records.history import Record
from backstory.store.sync import changes
from backstory.store.sync.changes import (
    Change,
    RecallChange,
    RecordChange,
    SessionChange,
    StepChange,
    UnknownChange,
)

# With a full parcel or page before it, such a change still fits into one message.
MAX_CHANGE_BYTES = 16 << 20
MAX_DEPTH = 64
WITHOUT_SESSION = "It came without a sound session."

# Replicas go on from the latest clock they have seen, so one near the largest number would stop them all.
_LAST_CLOCK = 1 << 61
# Sums of these must fit into 64 bits.
_MOST_TOKENS = 1 << 32
# From 1970 to the last day of 9999. Other times cannot be shown as dates on every system.
_TIMES = range(253_402_214_400_000)
_UNREADABLE = (msgspec.DecodeError, RecursionError, UnicodeDecodeError)


class BadChange(UnknownChange):
    """What stands in for bytes that are no change. `unknown` has those of its fields that could be read."""

    reason: str = ""


def read(data: bytes | msgspec.Raw) -> Change:
    """The change in these bytes, or else a `BadChange`."""
    try:
        return changes.decode(data)
    except _UNREADABLE as error:
        reason = f"It is not a change: {error}."
    fields: dict[str, Any] = {}
    with suppress(*_UNREADABLE):
        fields = msgspec.json.decode(data, type=dict[str, Any])
    name = _name(fields, "id") or f"bad_{blake2b(bytes(data), digest_size=6).hexdigest()}"
    type_ = _name(fields, "type")
    subject = _name(fields, {"record": "target", "step": "session"}.get(type_, "subject"))
    return BadChange(type_, name, _name(fields, "device"), 0, subject, reason, unknown=fields)


def _name(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) and re.fullmatch(r"[^\x00]{1,600}", value) else ""


def of(change: Change) -> str | None:
    """Why a store must not take the change in, or None if it may. The reason quotes none of its text."""
    if isinstance(change, BadChange):
        return change.reason
    if change.clock > _LAST_CLOCK:
        return "Its clock is thousands of years ahead."
    if (getattr(change, "at", 0) or getattr(change, "started_at", 0) or 0) not in _TIMES:
        return "Its time is before 1970 or after 9999."
    if change.unknown and _is_too_deep(change.unknown):
        return f"It is nested more than {MAX_DEPTH} deep."
    if isinstance(change, RecallChange) and max(change.tokens, change.budget) > _MOST_TOKENS:
        return "Its count of tokens is impossible."
    if isinstance(change, RecordChange):
        if _is_too_deep(change.body):
            return f"It is nested more than {MAX_DEPTH} deep."
        try:
            journal.check(Record(*(getattr(change, name) for name in Record._fields)))
        except journal.MalformedRecordError as error:
            return f"{error}."
    return None


def on_the_way(change: Change) -> str | None:
    """As `of`, for a change that is to travel: it must also fit into a message, and read back."""
    if reason := of(change):
        return reason
    try:
        data = changes.encode(change)
    except (TypeError, ValueError):
        return "It cannot be written as JSON."
    if len(data) > MAX_CHANGE_BYTES:
        return f"It holds more than {MAX_CHANGE_BYTES >> 20} MB."
    return again.reason if isinstance(again := read(data), BadChange) else None


def orphans(batch: Sequence[Change], bad: Iterable[int]) -> Iterator[int]:
    """The indexes of the batch's other steps whose session is not in it, or is among the bad."""
    skipped = set(bad)
    rest = [(at, each) for at, each in enumerate(batch) if at not in skipped]
    sessions = {each.id for _, each in rest if isinstance(each, SessionChange)}
    return (at for at, each in rest if isinstance(each, StepChange) and each.session not in sessions)


def _is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        parts = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [inner for part in parts for inner in part if isinstance(inner, dict | list)]):
            return False
    return True
