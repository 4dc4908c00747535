"""Backups. A backup is a folder laid out like Backstory's home, with the database and the settings."""

import os
import time
from typing import NamedTuple

from backstory import settings
from backstory.agents.config import files
from backstory.app import worker_control
from backstory.errors import InvalidInputError, NotFoundError
from backstory.store import database, entries, purges, sessions, snapshots
from backstory.store.database import CorruptStoreError, Store
from backstory.store.locks import holding


class Contents(NamedTuple):
    entries: int
    sessions: int


def take(home: str, folder: str) -> Contents:
    """Replaces an earlier backup in the folder, once the new one is whole and sound."""
    _refuse_own(home, folder)
    if not os.path.exists(database.path(home)):
        raise NotFoundError(f"There is no store in {home} yet, so there is nothing to back up.")
    with database.open_for_reading(home) as store:
        if store.writable:
            purges.wipe(store)
        snapshots.make_folder(folder)
        with holding(folder, "backup", wait=-1):
            if os.path.exists(database.path(folder) + "-wal"):
                raise InvalidInputError(f"{folder} holds a store that is in use. Choose another folder.")
            snapshots.take(store, database.path(folder))
    _copy_settings(home, folder)
    return contents(folder)


def contents(folder: str) -> Contents:
    """Refuses what is not a sound backup."""
    with snapshots.opened(folder) as backup:
        return Contents(entries.count(backup), sum(sessions.count_by_agent(backup).values()))


def restore(home: str, folder: str) -> str | None:
    """Puts the backup in the store's place, and returns the folder in which the store that was there is kept."""
    _refuse_own(home, folder)
    kept = os.path.join(database.backups(home), time.strftime("before-restore-%Y%m%d-%H%M%S"))
    while os.path.exists(kept):
        kept += "+"
    with snapshots.opened(folder) as backup:
        snapshots.make_folder(home)
        with holding(home, "sync", wait=-1), holding(home, "hub", wait=-1):
            worker_control.stop(home)  # it follows the store by revisions, which are about to go back
            if os.path.exists(database.path(home)):
                _keep(home, kept, backup)
            snapshots.put_back(backup, home)
    if not os.path.exists(settings.config_path(home)):
        _copy_settings(folder, home)
    return kept if os.path.exists(kept) else None


def _keep(home: str, kept: str, backup: Store) -> None:
    """What was purged or redacted since the backup stays so, if the store can still tell."""
    try:
        with database.open_store(home) as store:
            purges.carry_over(store, backup)
            snapshots.take(store, database.path(kept))
    except CorruptStoreError:
        snapshots.set_aside(home, kept)


def _refuse_own(home: str, folder: str) -> None:
    if os.path.realpath(folder) == os.path.realpath(home):
        raise InvalidInputError(f"{folder} is Backstory's own folder. Name another.")


def _copy_settings(source: str, target: str) -> None:
    if os.path.exists(settings.config_path(source)):
        with open(settings.config_path(source), encoding="utf-8", newline="") as file:
            files.write(settings.config_path(target), file.read(), 0o600)
