"""Taking in other devices' changes. Any repeat gives the same state."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import apsw
from msgspec.structs import asdict, astuple

from backstory import log
from backstory.errors import StoreError
from backstory.store import projects, records
from backstory.store.archive import search_index, steps
from backstory.store.database import Row, Store
from backstory.store.erasure import purges, redactions
from backstory.store.sync import outbox, placement
from backstory.store.sync.changes import Change, RecallChange, RecordChange, SessionChange, StepChange


def take(store: Store, changes: Sequence[Change]) -> None:
    """Steps must come with their session, or after it."""
    if not changes:
        return
    by_type: dict[type, list[Any]] = defaultdict(list)
    for change in changes:
        by_type[type(change)].append(change)
    with outbox.bypassed(store), search_index.deferred(store):
        store.run(
            "UPDATE meta SET value = max(value, ?) WHERE key = 'clock'", (max(c.clock for c in changes),)
        )
        for record in by_type[RecordChange]:
            _take_record(store, record)
        erased = purges.Erased(store)
        changed = {_take_session(store, session, erased) for session in by_type[SessionChange]}
        changed |= _take_steps(store, by_type[StepChange], erased)
        for session in filter(None, changed):
            steps.summarise(store, session)
        for recall in by_type[RecallChange]:
            _take_recall(store, recall)


def _take_record(store: Store, change: RecordChange) -> None:
    # The hub does not know every kind's body. One that cannot be derived must not hold up all that follows it.
    store.run("SAVEPOINT record")
    try:
        records.merge(store, [records.Record(*astuple(change))])
    except (StoreError, LookupError, TypeError, ValueError, AttributeError) as error:
        if isinstance(error, StoreError) and not _is_refusal(error):
            raise
        store.run("ROLLBACK TO record")
        log.write(store.home, "error", "hub", f"Skipped the malformed record {change.id} of {change.device}.")
    store.run("RELEASE record")


def _is_refusal(error: StoreError) -> bool:
    return isinstance(error.__cause__, apsw.ConstraintError | apsw.MismatchError | apsw.BindingsError)


def _take_session(store: Store, change: SessionChange, erased: purges.Erased) -> int | None:
    if erased.is_purged(change.id):
        return None
    agent, session = change.id.split("/", 1)
    values = {**erased.facts(change.id, asdict(change)), "agent": agent, "id": session}
    columns = "device, clock, kind, project, cwd, branch, title, parent, forked_from, started_at"
    given = ", ".join(f":{name}" for name in columns.split(", "))
    if _number(store, change.id):
        sql = f"UPDATE sessions SET ({columns}) = ({given}) WHERE id = :id AND agent = :agent AND clock <= :clock"
    else:
        sql = f"INSERT INTO sessions (id, agent, {columns}) VALUES (:id, :agent, {given})"
    return next(iter(store.column(f"{sql} RETURNING number", values)), None)


def _number(store: Store, session: str) -> int | None:
    sql = "SELECT number FROM sessions WHERE agent = ? AND id = ?"
    return next(iter(store.column(sql, session.split("/", 1))), None)


def _take_steps(store: Store, changes: Sequence[StepChange], erased: purges.Erased) -> set[int]:
    purged = erased.among(change.id for change in changes)
    redacted = redactions.of_targets(store, (change.id for change in changes)) if erased.any else {}
    by_session = defaultdict(list)
    for change in changes:
        step = placement.from_change(change)
        if step.id in redacted:
            step = step._replace(**redactions.blanked(step.id, step._asdict(), redacted[step.id]))
        if step.id not in purged:
            by_session[change.session].append(step)
    changed: set[int] = set()
    for session, new in by_session.items():
        if number := _number(store, session):
            changed |= placement.take(store, number, new)
    return changed


def _take_recall(store: Store, change: RecallChange) -> None:
    values = asdict(change) | {"inherits": json.dumps(change.inherits)}
    number = store.value(
        """INSERT INTO recalls (id, device, clock, at, kind, via, agent, session, project, tokens, budget,
                                prompt_hash, quiet, resets, inherits)
           VALUES (:id, :device, :clock, :at, :kind, :via, :agent, :session, :project, :tokens, :budget,
                   :prompt_hash, :quiet, :resets, :inherits)
           ON CONFLICT (id) DO UPDATE SET agent = :agent, session = :session, clock = :clock WHERE clock <= :clock
           RETURNING number""",
        values,
    )
    store.run_many(
        "INSERT OR IGNORE INTO recall_items (recall, rank, item, score, marks) VALUES (?, ?, ?, ?, ?)",
        [(number, rank, *item) for rank, item in enumerate(change.items) if number],
    )


# Each folder as its device last saw it. An earlier remote may have been a template's.
_CURRENT_CHECKOUTS = """WITH seen AS (
    SELECT root, device, root_commit, iif(remote LIKE '..%', NULL, remote) AS remote, max(clock)
    FROM checkouts c JOIN projects p ON p.id = c.project GROUP BY device, path)"""
_SAME_REMOTE = """SELECT min(root), max(root) FROM seen WHERE remote IS NOT NULL
    GROUP BY remote HAVING min(root) != max(root)"""
# Repositories made from one template share a first commit, so it counts only where nothing tells them apart.
_SAME_START = """SELECT min(root), max(root) FROM seen WHERE root_commit IS NOT NULL GROUP BY root_commit
    HAVING min(root) != max(root) AND count(DISTINCT remote) <= 1
       AND count(DISTINCT device) = count(DISTINCT device || root)"""


def join_clones(store: Store) -> None:
    """Merges the projects that devices made apart for one repository."""
    tried: set[Row] = set()
    with store.writing():
        for same in (_SAME_REMOTE, _SAME_START):
            while pairs := set(store.rows(f"{_CURRENT_CHECKOUTS} {same}")) - tried:
                tried |= pairs
                for project, other in sorted(pairs):
                    projects.merge(store, other, project)


def acting_as(store: Store, device: str) -> Store:
    """The same connection, writing in another device's name. For the hub, which has checked its token."""
    acting = Store(store.connection, store.home, store.writable)
    acting._device = device
    return acting
