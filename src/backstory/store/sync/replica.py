"""Taking in other devices' changes. Any repeat gives the same state."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from backstory.store import journal
from backstory.store.archive import search_index, sessions, summaries
from backstory.store.database import Store
from backstory.store.erasure.guard import Guard
from backstory.store.records import blanking
from backstory.store.records.history import Record
from backstory.store.sync import outbox, placement, unknown_parts
from backstory.store.sync.changes import (
    SESSION_FACTS,
    Change,
    RecallChange,
    RecordChange,
    SessionChange,
    StepChange,
)


def take(store: Store, changes: Sequence[Change]) -> None:
    """Steps must come with their session, or after it."""
    if not changes:
        return
    by_type: dict[type, list[Any]] = defaultdict(list)
    for change in changes:
        by_type[type(change)].append(change)
    with outbox.bypassed(store), search_index.deferred(store), summaries.deferred(store):
        store.run(
            "UPDATE meta SET value = max(value, ?) WHERE key = 'clock'", (max(c.clock for c in changes),)
        )
        for record in by_type[RecordChange]:
            _take_record(store, record)
        guard = Guard(store)
        changed = {_take_session(store, session, guard) for session in by_type[SessionChange]}
        changed |= _take_steps(store, by_type[StepChange], guard)
        for session in filter(None, changed):
            summaries.summarise(store, session)
        for recall in by_type[RecallChange]:
            _take_recall(store, recall)
        guard.note_arrived(change.id for change in by_type[SessionChange])
        guard.note_arrived(change.target for change in by_type[RecordChange] if change.kind == "entry")
        guard.note_redacted(
            {change.id: "" for change in by_type[RecordChange]}
            | {change.id: change.session for change in by_type[StepChange]}
        )
        unknown_parts.keep(store, changes, guard)


def _take_record(store: Store, change: RecordChange) -> None:
    journal.take(store, Record(**{name: getattr(change, name) for name in Record._fields}))


def _take_session(store: Store, change: SessionChange, guard: Guard) -> int | None:
    if guard.is_purged(change.id):
        return None
    agent, session = change.id.split("/", 1)
    values = {**guard.fields(change.id, asdict(change)), "agent": agent, "id": session}
    columns, given = ", ".join(SESSION_FACTS), ", ".join(f":{name}" for name in SESSION_FACTS)
    if sessions.number_of(store, change.id):
        sql = f"UPDATE sessions SET ({columns}) = ({given}) WHERE id = :id AND agent = :agent AND clock <= :clock"
    else:
        sql = f"INSERT INTO sessions (id, agent, {columns}) VALUES (:id, :agent, {given})"
    return next(iter(store.column(f"{sql} RETURNING number", values)), None)


def _take_steps(store: Store, changes: Sequence[StepChange], guard: Guard) -> set[int]:
    purged = guard.purged(change.id for change in changes)
    redacted = guard.redactions(change.id for change in changes)
    by_session = defaultdict(list)
    for change in changes:
        step = placement.from_change(change)
        if step.id in redacted:
            step = step._replace(**blanking.blanked(step.id, step._asdict(), redacted[step.id]))
        if step.id not in purged:
            by_session[change.session].append(step)
    changed: set[int] = set()
    for session, new in by_session.items():
        if number := sessions.number_of(store, session):
            changed |= placement.take(store, number, new)
    return changed


def _take_recall(store: Store, change: RecallChange) -> None:
    values = asdict(change) | {"inherits": json.dumps(change.inherits)}
    number = store.value(
        """INSERT INTO recalls (id, device, clock, at, kind, via, agent, session, project, tokens, budget,
                                prompt_hash, quiet, resets, inherits, tool, action)
           VALUES (:id, :device, :clock, :at, :kind, :via, :agent, :session, :project, :tokens, :budget,
                   :prompt_hash, :quiet, :resets, :inherits, :tool, :action)
           ON CONFLICT (id) DO UPDATE SET agent = :agent, session = :session, clock = :clock WHERE clock <= :clock
           RETURNING number""",
        values,
    )
    store.run_many(
        "INSERT OR IGNORE INTO recall_items (recall, rank, item, score, marks) VALUES (?, ?, ?, ?, ?)",
        [(number, rank, *item) for rank, item in enumerate(change.items) if number],
    )


def acting_as(store: Store, device: str) -> Store:
    """The same connection, writing in another device's name. For the hub, which has checked its token."""
    acting = Store(store.connection, store.home, store.writable)
    acting._device = device
    return acting
