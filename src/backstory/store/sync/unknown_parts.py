"""Keeping the fields and types of change that only a later version knows, so that they can be passed on."""

import json
from collections.abc import Sequence

from backstory.store.database import Store
from backstory.store.erasure.guard import Guard
from backstory.store.records import blanking
from backstory.store.sync.changes import Change, UnknownChange, subject_of


def keep(store: Store, changes: Sequence[Change], guard: Guard) -> None:
    """Stores the unknown part of each change, in place of that of an older version of it."""
    if _has_any(store):
        sql = "DELETE FROM unknown_parts WHERE id = ? AND clock < ?"
        store.run_many(sql, [(change.id, change.clock) for change in changes])
    for change in changes:
        type_ = change.type if isinstance(change, UnknownChange) else None
        if (type_ or change.unknown) and not guard.purged([change.id, subject := subject_of(change)]):
            redactions = guard.redactions([change.id]).get(change.id, ())
            fields = json.dumps(
                blanking.blanked_unknown(change.unknown or {}, redactions), ensure_ascii=False
            )
            store.run(
                "INSERT OR IGNORE INTO unknown_parts VALUES (?, ?, ?, ?, ?, ?)",
                (change.id, change.device, change.clock, type_, subject, fields),
            )


def restore(store: Store, changes: Sequence[Change]) -> None:
    """Gives changes that are about to be sent the unknown fields that they came with."""
    if _has_any(store):
        sql = "SELECT p.id, fields FROM json_each(?) j CROSS JOIN unknown_parts p ON p.id = j.value"
        kept: dict[str, str] = dict(store.rows(sql, (json.dumps([change.id for change in changes]),)))
        for change in changes:
            if change.id in kept:
                change.unknown = json.loads(kept[change.id]) or None


def whole(store: Store, name: str) -> UnknownChange | None:
    """The change of an unknown type that has this id, without the fields that `restore` gives it."""
    sql = "SELECT type, device, clock, subject FROM unknown_parts WHERE id = ? AND type IS NOT NULL"
    for type_, device, clock, subject in store.rows(sql, (name,)):
        return UnknownChange(type_, name, device, clock, "" if subject == name else subject)
    return None


def _has_any(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM unknown_parts LIMIT 1"))
