"""Opening, migrating and talking to the database."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import apsw

from backstory.errors import InvalidInputError, StoreError
from backstory.store import rows, versions
from backstory.store.rows import Decoder, Row, Shape
from backstory.system.folders import close_to_others
from backstory.system.locks import holding
from backstory.text import times

Values = Sequence[Any] | Mapping[str, Any]

_MIGRATIONS = os.path.join(os.path.dirname(__file__), "migrations")
_WAIT_SECONDS = 30.0
_UNWRITABLE = (apsw.ReadOnlyError, apsw.CantOpenError, apsw.FullError, apsw.IOError, OSError)


class CorruptStoreError(StoreError):
    """The file is damaged, or is no database."""


class NewerStoreError(StoreError):
    """The store's format is later than any that this version knows."""


class OlderStoreError(StoreError):
    """The store must be migrated before it can be used."""


def path(home: str) -> str:
    return os.path.join(home, "backstory.db")


def backups(home: str) -> str:
    """The folder of the backups that Backstory makes by itself."""
    return os.path.join(home, "backups")


def new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(6).hex()}"


def new_ids(prefix: str, count: int) -> list[str]:
    """In order, so that those which are stored together change few pages of an index."""
    return sorted([f"{prefix}_{each}" for each in os.urandom(6 * count).hex(" ", 6).split()])


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, connection: apsw.Connection, home: str, writable: bool) -> None:
        self.connection = connection
        self.home = home
        self.writable = writable
        self._device = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.connection.close()

    @property
    def device(self) -> str:
        self._device = self._device or self.value("SELECT value FROM meta WHERE key = 'device'")
        return self._device

    def rename(self, device: str) -> None:
        """Gives the store another device id."""
        self.run("UPDATE meta SET value = ? WHERE key = 'device'", (device,))
        self._device = ""

    def rows(self, sql: str, values: Values = ()) -> list[Row]:
        """Plain tuples, for a few columns that are unpacked on the spot. `select` gives named values."""
        return self._fetch(sql, values)[1]

    run = rows

    def select(self, shape: type[Shape], sql: str, values: Values = (), **decoders: Decoder) -> list[Shape]:
        """Each row as a named tuple, by the names of its columns. `decoders` convert single fields."""
        names, found = self._fetch(sql, values, named=True)
        return rows.decoded(shape, names, found, decoders) if found else []

    def _fetch(self, sql: str, values: Values, named: bool = False) -> tuple[list[str], list[Row]]:
        try:
            cursor = self.connection.execute(sql, values)
            return [name for name, _ in cursor.get_description()] if named else [], cursor.fetchall()
        except apsw.ExecutionCompleteError:  # a query without rows has no description
            return [], []
        except apsw.Error as error:
            raise explained(error, self.home) from error
        except UnicodeEncodeError:
            raise InvalidInputError("A name or path is not valid UTF-8.") from None

    def column(self, sql: str, values: Values = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, values)]

    def value(self, sql: str, values: Values = ()) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, values)), None)

    def run_many(self, sql: str, values: Iterable[Any]) -> None:
        try:
            self.connection.executemany(sql, values)
        except apsw.Error as error:
            raise explained(error, self.home) from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, or part of the one under way. Keep it short: hooks wait for it."""
        if self.connection.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.run("ROLLBACK")

    @contextmanager
    def set_to(self, pragmas: Mapping[str, int]) -> Iterator[None]:
        """Changes SQLite's settings for a while."""
        before = {name: self.value(f"PRAGMA {name}") for name in pragmas}
        self.run("".join(f"PRAGMA {name} = {value};" for name, value in pragmas.items()))
        try:
            yield
        finally:
            self.run("".join(f"PRAGMA {name} = {value};" for name, value in before.items()))

    @contextmanager
    def trying(self) -> Iterator[None]:
        """As `writing`, but what is written is taken back at the end."""
        with self.writing():
            self.run("SAVEPOINT trial")
            yield
            self.run("ROLLBACK TO trial; RELEASE trial")

    def copy_to(self, target: str, *, checked: bool = True) -> None:
        """Writes the store, as it is at one moment, to the file `target`."""
        from backstory.store import copying

        try:
            copying.to_file(self.connection, target, checked=checked)
        except apsw.Error as error:
            raise explained(error, self.home) from error

    def leave_checkpoint(self) -> None:
        """Closing will not move the write-ahead log into the database, which waits for the disk."""
        self.connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)

    def tick(self, count: int = 1) -> int:
        """The next time on this device's logical clock: past all it has seen, and never behind the wall clock.

        With a `count`, it is the first of so many in a row.
        """
        sql = "UPDATE meta SET value = max(value + 1, ?1) + ?2 WHERE key = 'clock' RETURNING value - ?2"
        return int(self.value(sql, (times.now() * 1000, count - 1)))


def open_store(
    home: str, *, wait: float = _WAIT_SECONDS, durable: bool = True, migrating: bool = True
) -> Store:
    """Opens the store for writing, and creates it if need be. An older one is migrated, or else refused.

    Without `durable`, commits are not flushed to disk: a power cut may undo the last few, but corrupts nothing.
    """
    try:
        if not os.path.exists(path(home)):
            os.makedirs(home, mode=0o700, exist_ok=True)
            with holding(home, "migration", wait):
                # Only under the lock: closing a database file drops this process's SQLite locks on it.
                if not os.path.exists(path(home)):
                    os.close(os.open(path(home), os.O_CREAT | os.O_WRONLY, 0o600))
        close_to_others(home)
        store = _connect(path(home), home, apsw.SQLITE_OPEN_READWRITE, wait)
        try:
            if (found := version(store)) < _latest():
                if found and not migrating:
                    raise OlderStoreError(f"The store in {home} is being upgraded.")
                _upgrade(store, wait)
        except BaseException:
            store.connection.close()  # Windows cannot set a damaged store aside while it is open
            raise
    except OSError as error:
        raise StoreError(f"Cannot write to {home}: {error.strerror}.") from error
    store.run(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}; PRAGMA secure_delete = ON")
    # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore this.
    store.run("PRAGMA fullfsync = ON")
    return store


def _upgrade(store: Store, wait: float) -> None:
    with holding(store.home, "migration", wait) as held:
        if not held:
            raise StoreError(f"Another process is still preparing the store in {store.home}. Try again.")
        if 0 < (old := version(store)) < _latest():
            store.copy_to(path(os.path.join(backups(store.home), f"before-upgrade-from-{old}")))
        store.run("PRAGMA journal_mode = WAL")
        migrate(store)


def open_for_reading(home: str, *, create: bool = False) -> Store:
    """Opens the store also where nothing can be written, as in an agent's sandbox or on a full disk.

    A store that is not there reads as empty, unless `create` is set and it can be made.
    """
    exists = os.path.exists(path(home)) and os.path.getsize(path(home))
    try:
        if exists or create:
            return open_store(home)
    except StoreError as error:
        if not isinstance(error.__cause__, _UNWRITABLE):
            raise
    if not exists:
        empty = in_memory(home)
        empty.run("PRAGMA query_only = ON")  # or a write would seem to succeed
        return empty
    store = open_unchanged(home)
    if version(store) < _latest():
        raise OlderStoreError(
            f"The store in {home} needs an upgrade. Run `backstory sync` where it can be written."
        )
    return store


def open_unchanged(home: str) -> Store:
    """Opens the store without creating or changing a file. Nothing may be writing to the store meanwhile."""
    from urllib.parse import quote

    flags, name = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI, f"file:{quote(path(home))}"
    if not os.path.exists(path(home) + "-wal"):
        # SQLite needs to create files beside a WAL database to read it, unless told that it will not change.
        return _connect(f"{name}?immutable=1", home, flags, _WAIT_SECONDS)
    # That would pass over the latest changes, which are in the log. Its index is kept in memory instead.
    store = _connect(f"{name}?vfs={'win32' if os.name == 'nt' else 'unix'}-none", home, flags, _WAIT_SECONDS)
    store.leave_checkpoint()
    store.run("PRAGMA locking_mode = EXCLUSIVE")
    return store


def in_memory(home: str) -> Store:
    """An empty store that is gone once it is closed."""
    store = Store(apsw.Connection(":memory:"), home, writable=False)
    migrate(store)
    return store


def _connect(name: str, home: str, flags: int, wait: float) -> Store:
    try:
        connection = apsw.Connection(name, flags=flags)
    except apsw.Error as error:
        raise explained(error, home) from error
    connection.set_busy_timeout(int(wait * 1000))
    # Wait as on other systems, since Windows's blocking locks never wake under Wine.
    connection.setlk_timeout(0, 0)
    return Store(connection, home, writable=not connection.readonly("main"))


def _migrations() -> list[tuple[int, str]]:
    """Each file, in order, with the format that it is part of. Its name begins with that number."""
    return sorted((int(name[:4]), name) for name in os.listdir(_MIGRATIONS) if name.endswith(".sql"))


def _latest() -> int:
    return _migrations()[-1][0]


def version(store: Store) -> int:
    number = int(store.value("PRAGMA user_version"))
    if number > _latest():
        store.leave_checkpoint()  # not a byte of it is to change
        raise NewerStoreError(
            f"The store in {store.home} was written by a newer Backstory. Upgrade to open it."
        )
    return number


def migrate(store: Store) -> None:
    """Runs every migration that is due, in one transaction."""
    with store.writing():
        old = version(store)
        for number, name in _migrations():
            if number > old:
                with open(os.path.join(_MIGRATIONS, name), encoding="utf-8") as file:
                    store.run(f"{file.read()}; PRAGMA user_version = {number}")
        if not old:  # an empty store has nothing to redo
            store.run_many("REPLACE INTO versions (name, version) VALUES (?, ?)", versions.DERIVED.items())


def explained(error: apsw.Error, home: str) -> StoreError:
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return CorruptStoreError(f"The store {path(home)} is corrupt ({error}). Run `backstory doctor`.")
    causes = {
        apsw.BusyError: "is locked by another process",
        apsw.FullError: "cannot grow: the disk is full",
        apsw.ReadOnlyError: "cannot be written here",
        apsw.CantOpenError: "cannot be opened",
        apsw.IOError: "met a disk error; the disk may be full",
    }
    return StoreError(f"The store {path(home)} {causes.get(type(error), 'failed')} ({error}).")
