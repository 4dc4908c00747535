"""A store that is a copy of another device's, and becomes a device of its own."""

import json
import os
from collections.abc import Sequence

from backstory.store import journal
from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.projects import Sighting
from backstory.store.sync.changes import Change


def become(store: Store, device: str) -> None:
    """Gives the store a new id. The folders that are on this machine too stay in their projects."""
    sql = """SELECT project, path, remote, root_commit, went_to, max(clock) FROM checkouts
             WHERE device = ? GROUP BY path"""
    with store.writing():
        folders = store.rows(sql, (store.device,))
        store.rename(device)
        for project, path, remote, root_commit, went_to, _ in folders:
            if not went_to and os.path.isdir(path):
                journal.append(store, project, Sighting(path, remote, root_commit))


def pass_over(store: Store, arrived: Sequence[Change]) -> None:
    """Takes out of the outbox the records and recalls that the original has sent itself."""
    sql = """DELETE FROM outbox WHERE type IN ('record', 'recall') AND NOT edits
             AND id IN (SELECT value FROM json_each(?))"""
    store.run(sql, (json.dumps([change.id for change in arrived]),))


def take_over(store: Store, former: Sequence[str], vouched: int) -> None:
    """Makes what still waits under a former id this device's own, since the original may never send it.

    Up to the clock `vouched`, the hub takes it under the name that it has.
    """
    where = "WHERE id IN (SELECT id FROM outbox) AND clock > ? AND device IN (SELECT value FROM json_each(?))"
    ids = json.dumps(former)
    store.run(f"UPDATE recalls SET device = ? {where}", (store.device, vouched, ids))
    # A sighting speaks of its writer's folder, and `become` has made new ones.
    for record in history.select(store, f"{where} AND kind != ?", (vouched, ids, Sighting.KIND)):
        journal.reassign(store, record.id, store.device)
