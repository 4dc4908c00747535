"""Copying the database whole: out to a backup, and back in."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import apsw

from backstory.errors import NotFoundError, StoreError
from backstory.store import database
from backstory.store.database import CorruptStoreError, Store


def take(store: Store, target: str, *, checked: bool = True) -> None:
    """The store as it was at one moment, whoever writes meanwhile. `target` is replaced only by a whole copy."""
    folder, partial = os.path.dirname(target), target + ".partial"
    make_folder(folder)
    _remove(partial)
    os.close(os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        with closing(apsw.Connection(partial)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            _copy(store.connection, copy)
            if checked and (verdict := copy.execute("PRAGMA quick_check(1)").get) != "ok":
                raise apsw.CorruptError(" ".join(verdict.split()))
        os.replace(partial, target)
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise database.explained(error, store.home) from error
    except apsw.Error as error:
        # While copying, SQLite gives an error no text of its own.
        cause = "the disk is full" if isinstance(error, apsw.FullError) else type(error).__name__
        raise StoreError(f"Cannot write a backup to {folder}: {cause}.") from error
    finally:
        _remove(partial)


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
                _copy(backup.connection, copy.connection)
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
    """One transaction, so a kill leaves the old contents or the new."""
    try:
        _copy(copy.connection, store.connection)
    except apsw.Error as error:
        raise database.explained(error, store.home) from error


def set_aside(home: str, folder: str) -> None:
    """Moves a store that cannot be opened, with its write-ahead log, as it is."""
    make_folder(folder)
    # The log goes first: left behind by a crash, it would be applied to the next database.
    for suffix in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            os.replace(database.path(home) + suffix, database.path(folder) + suffix)


def make_folder(folder: str) -> None:
    """Unlike `os.makedirs`, it makes the folders above private too."""
    if not os.path.isdir(folder):
        make_folder(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)


def _copy(source: apsw.Connection, target: apsw.Connection) -> None:
    with target.backup("main", source, "main") as copying:
        copying.step()


def _remove(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.remove(path + suffix)
