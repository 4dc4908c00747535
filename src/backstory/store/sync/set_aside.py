"""The changes that could not be taken in or sent. They are listed in `status`, and erased like any other."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict

from backstory.store.database import Store
from backstory.store.erasure.guard import Guard
from backstory.store.records import blanking
from backstory.store.sync.changes import Change, RecordChange, StepChange, UnknownChange, subject_of
from backstory.store.sync.faults import MAX_DEPTH, BadChange
from backstory.text.clean import one_line

_REASON_CHARS = 300
# The fields of a change that say which it is, and are no text.
_HEAD = ("type", "id", "device", "target", "session", "subject", "project", "lineage", "unknown")


class Aside(NamedTuple):
    id: str
    device: str
    direction: str  # "in" from the hub, or "out" to it
    subject: str  # what to purge in order to erase it
    reason: str


def add_incoming(store: Store, change: Change, reason: str) -> None:
    guard, subject = Guard(store), subject_of(change) or change.id
    if guard.purged([change.id, subject]):
        return
    fields = _fields(change)
    project, lineage, parent = (
        value if isinstance(value := fields.get(name), str) else None
        for name in ("project", "lineage", "parent")
    )
    is_subagent = parent and fields.get("kind") == "subagent"
    owner = f"{subject.partition('/')[0]}/{parent}" if is_subagent else lineage
    texts = _shallow({name: value for name, value in fields.items() if name not in _HEAD}, MAX_DEPTH)
    texts = blanking.blanked_unknown(texts, guard.redactions([change.id]).get(change.id, ()))
    head = change.id, change.device, one_line(reason, _REASON_CHARS), subject
    store.run(
        "REPLACE INTO set_aside VALUES (?, ?, ?, NULL, ?, ?, ?, ?)",
        (*head, project, owner, json.dumps(texts, ensure_ascii=False)),
    )


def _fields(change: Change) -> dict[str, Any]:
    """The change's values, under the names by which a redaction finds them in the hub's log."""
    fields = change.unknown or {}
    if isinstance(change, RecordChange):
        return fields | change.body
    if isinstance(change, BadChange) and isinstance(body := fields.get("body"), dict):
        return body
    return fields if isinstance(change, UnknownChange) else fields | asdict(change)


def _shallow(value: Any, depth: int) -> Any:
    if isinstance(value, dict):
        return {key: _shallow(inner, depth - 1) for key, inner in value.items() if depth}
    return [_shallow(inner, depth - 1) for inner in value if depth] if isinstance(value, list) else value


def add_outgoing(store: Store, change: Change, reason: str) -> None:
    if isinstance(change, StepChange):
        add_queued(store, "step", change.id, reason, change.session)
    else:
        type_ = "unknown" if isinstance(change, UnknownChange) else str(change.__struct_config__.tag)
        add_queued(store, type_, change.id, reason, subject_of(change))


def add_queued(store: Store, type_: str, name: str, reason: str, subject: str = "") -> None:
    """Notes what could not be sent. Its text stays where it is stored."""
    store.run(
        "REPLACE INTO set_aside VALUES (?, ?, ?, ?, ?, NULL, NULL, '{}')",
        (name, store.device, one_line(reason, _REASON_CHARS), type_, subject or name),
    )


def drop(store: Store, changes: Iterable[Change]) -> None:
    """Ends the notes on changes of which a sound version has now travelled."""
    if store.value("SELECT 1 FROM set_aside LIMIT 1"):
        store.run_many("DELETE FROM set_aside WHERE id = ?", [(change.id,) for change in changes])


def clear(store: Store) -> None:
    store.run("DELETE FROM set_aside")


def lacking_sessions(store: Store) -> set[str]:
    """The sessions that are not stored because they were set aside."""
    sql = """SELECT id FROM set_aside a WHERE queued IS NULL AND instr(id, '/') AND NOT EXISTS (
                 SELECT 1 FROM sessions WHERE id = substr(a.id, instr(a.id, '/') + 1) AND agent || '/' || id = a.id)"""
    return set(store.column(sql))


def listed(store: Store) -> list[Aside]:
    sql = "SELECT id, device, iif(queued IS NULL, 'in', 'out') AS direction, subject, reason FROM set_aside"
    return store.select(Aside, f"{sql} ORDER BY rowid")


def subject_named(store: Store, name: str) -> str | None:
    """What to purge for this whole id, if it is that of a change from the hub that was set aside, or its subject."""
    sql = """SELECT iif(id GLOB 'rec_*', subject, ?1) FROM set_aside
             WHERE ?1 IN (id, subject) AND queued IS NULL"""
    return next(iter(store.column(sql, (name,))), None)


def queue_again(store: Store, names: Sequence[str]) -> None:
    """Puts those of these changes that could not be sent back into the outbox."""
    where = "WHERE queued IS NOT NULL AND id IN (SELECT value FROM json_each(?))"
    store.run(
        f"""INSERT INTO outbox (type, id)
            SELECT iif(queued = 'step', 'session', queued), iif(queued = 'step', subject, id) FROM set_aside {where}
            ON CONFLICT DO UPDATE SET edits = edits + 1, since = 0, done = 0""",
        (json.dumps(names),),
    )
    store.run(f"DELETE FROM set_aside {where}", (json.dumps(names),))
