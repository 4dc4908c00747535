"""Putting a backup or a rebuilt database in the store's place."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import apsw

from backstory.errors import NotFoundError, StoreError
from backstory.store import copying, database
from backstory.store.database import CorruptStoreError, Store


@contextmanager
def scratch(home: str) -> Iterator[Store]:
    """An empty database in a temporary file that SQLite unlinks at once, so not even a kill leaves it behind."""
    with Store(apsw.Connection(""), home, writable=True) as store:
        try:
            yield store
        except apsw.Error as error:
            raise database.explained(error, home) from error


@contextmanager
def opened(folder: str) -> Iterator[Store]:
    """A checked copy of the backup in a folder, in today's format. The backup itself is never changed."""
    if not os.path.isfile(database.path(folder)):
        raise NotFoundError(f"{folder} holds no backup: there is no {database.path(folder)}.")
    with scratch(folder) as copy:
        try:
            with database.open_unchanged(folder) as backup:
                if not database.version(backup) or backup.column("PRAGMA quick_check(1)") != ["ok"]:
                    raise CorruptStoreError
                copying.between(backup.connection, copy.connection)
        except CorruptStoreError:
            raise StoreError(f"{database.path(folder)} is damaged, or is no backup of Backstory's.") from None
        database.migrate(copy)
        yield copy


@contextmanager
def alone(home: str) -> Iterator[Store]:
    """The store, with every other process waiting, so that nothing is written between reading and replacing it."""
    with database.open_store(home) as store:
        store.run("PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT")
        yield store


def put_back(copy: Store, store: Store) -> None:
    """Replaces the store's contents in one transaction, so a kill leaves the old ones or the new."""
    try:
        copying.between(copy.connection, store.connection)
    except apsw.Error as error:
        raise database.explained(error, store.home) from error


def set_aside(home: str, folder: str) -> None:
    """Moves a store that cannot be opened, with its write-ahead log, as it is."""
    copying.make_folder(folder)
    # The log goes first: left behind by a crash, it would be applied to the next database.
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.replace(database.path(home) + suffix, database.path(folder) + suffix)
