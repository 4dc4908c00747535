"""Backing up, restoring and rebuilding the store. A backup is a folder laid out like Backstory's home."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from backstory import settings
from backstory.agents.kit.config import files
from backstory.app.background import worker_control
from backstory.archive import profiles
from backstory.archive.ingest import redacted_steps
from backstory.errors import InvalidInputError, NotFoundError, StoreError
from backstory.memory.noticing import notice
from backstory.store import copying, database
from backstory.store.archive import sessions, sources
from backstory.store.database import CorruptStoreError, Store
from backstory.store.erasure import own_backups, purges
from backstory.store.memory import entries
from backstory.store.upkeep import integrity, rebuilding, snapshots
from backstory.system.locks import holding
from backstory.system.paths import real
from backstory.text import times


class Contents(NamedTuple):
    entries: int
    sessions: int


class Rebuilt(NamedTuple):
    damaged: list[str]  # the tables of which rows were lost
    kept: str | None  # the folder of the file as it was, if anything was wrong with it


def take(home: str, folder: str) -> Contents:
    """Backs the store up into `folder`, replacing an earlier backup only once the new one is checked."""
    _refuse_own(home, folder)
    if not os.path.exists(database.path(home)):
        raise NotFoundError(f"There is no store in {home} yet, so there is nothing to back up.")
    with database.open_for_reading(home) as store:
        if store.writable:
            own_backups.wipe_all(store)
        # A store that was ever worked in has this lock file, or a write-ahead log.
        if any(os.path.exists(os.path.join(folder, name)) for name in ("migration.lock", "backstory.db-wal")):
            raise InvalidInputError(f"{folder} holds a store that is not a backup. Choose another folder.")
        copying.make_folder(folder)
        with holding(folder, "backup", wait=-1):
            store.copy_to(database.path(folder))
    _copy_settings(home, folder, replacing=True)
    return contents(folder)


def contents(folder: str) -> Contents:
    """Counts a backup's entries and sessions. Raises if the folder holds no sound backup."""
    with snapshots.opened(folder) as backup:
        return Contents(entries.count(backup), sum(sessions.count_by_agent(backup).values()))


def restore(home: str, folder: str) -> str | None:
    """Replaces the store with a backup; returns the folder where the old store is kept, if there was one."""
    _refuse_own(home, folder)
    kept = _keeping_folder(home, "restore") if os.path.exists(database.path(home)) else None
    with snapshots.opened(folder) as backup, _stilled(home):
        sources.disown_memory_files(backup)
        try:
            _replace(home, backup, kept)
        except CorruptStoreError:
            if not kept:
                raise
            snapshots.set_aside(home, kept)
            _replace(home, backup, None)
    _copy_settings(folder, home, replacing=False)
    return kept


def _replace(home: str, backup: Store, kept: str | None) -> None:
    with snapshots.alone(home) as store:
        if kept:
            purges.carry_over(store, backup)
            redacted_steps.carry_over(store, backup)
            own_backups.wipe_all(store)
            store.copy_to(database.path(kept))
        snapshots.put_back(backup, store)


def rebuild(home: str) -> Rebuilt:
    """Rebuilds the store and its indexes from the data that can still be read."""
    if not os.path.exists(database.path(home)):
        raise NotFoundError(f"There is no store in {home} yet, so there is nothing to rebuild.")
    try:
        with _stilled(home), snapshots.alone(home) as store, snapshots.scratch(home) as new:
            database.migrate(new)
            damaged, kept = rebuilding.fill(store, new), None
            if damaged or integrity.damage(store):
                kept = _keeping_folder(home, "rebuild")
                store.copy_to(database.path(kept), checked=False)
            notice(new)
            profiles.update(new)
            snapshots.put_back(new, store)
    except CorruptStoreError as error:
        raise StoreError(
            f"{database.path(home)} is too damaged to rebuild ({error.__cause__}), and is left as it was. "
            + integrity.RESTORE
        ) from None
    return Rebuilt(damaged, kept)


@contextmanager
def _stilled(home: str) -> Iterator[None]:
    """Keeps the store still: waits for a sync to end, and stops the worker, whose caches would go stale."""
    copying.make_folder(home)
    with holding(home, "sync", wait=-1), holding(home, "hub", wait=-1):
        worker_control.stop(home)
        with holding(home, "worker", wait=0):  # or a hook would start the next
            yield


def _keeping_folder(home: str, occasion: str) -> str:
    return os.path.join(
        database.backups(home), f"before-{occasion}-{times.day(times.now())}-{os.urandom(3).hex()}"
    )


def _refuse_own(home: str, folder: str) -> None:
    if real(folder) == real(home):
        raise InvalidInputError(f"{folder} is Backstory's own folder. Name another.")


def _copy_settings(source: str, target: str, *, replacing: bool) -> None:
    for path_in in (settings.config_path, settings.kept_exclusions_path):
        if os.path.exists(path_in(source)) and (replacing or not os.path.exists(path_in(target))):
            with open(path_in(source), encoding="utf-8", newline="") as file:
                files.write(path_in(target), file.read(), 0o600)
