"""The hub's own database, in SQLite or PostgreSQL. Both are spoken to in the same SQL."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, Protocol

import apsw

from backstory.errors import InvalidInputError, StoreError
from backstory.store.database import Row
from backstory.system.locks import holding

_FORMAT = 1
_WAIT_SECONDS = 120

# In the order in which a copy reads them, each with the column that pages it.
TABLES = {
    "hub_changes": "seq",
    "hub_marks": "seq",
    "hub_tokens": "name",
    "hub_devices": "id",
    "hub_state": "id",
}
SCHEMA = """
CREATE TABLE hub_state (
    id TEXT PRIMARY KEY, format BIGINT NOT NULL, secret TEXT NOT NULL,
    head BIGINT NOT NULL, clock BIGINT NOT NULL, erased BIGINT NOT NULL, wiped BIGINT NOT NULL);
CREATE TABLE hub_changes (
    seq BIGINT PRIMARY KEY, id TEXT NOT NULL UNIQUE, subject TEXT NOT NULL, device TEXT NOT NULL,
    clock BIGINT NOT NULL, erases BIGINT NOT NULL, body BYTEA NOT NULL);
CREATE INDEX hub_changes_by_subject ON hub_changes (subject);
CREATE INDEX hub_erasures ON hub_changes (seq) WHERE erases = 1;
CREATE TABLE hub_marks (seq BIGINT PRIMARY KEY, mark TEXT NOT NULL);
CREATE TABLE hub_tokens (
    name TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, read_only BIGINT NOT NULL, device TEXT,
    made_at BIGINT NOT NULL, seen_at BIGINT, revoked_at BIGINT);
CREATE TABLE hub_devices (id TEXT PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE hub_sign_ins (digest TEXT PRIMARY KEY, kind TEXT NOT NULL, expires_at BIGINT NOT NULL)
"""


class Connection(Protocol):
    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]: ...

    def insert(self, table: str, rows: Sequence[Row]) -> None: ...


class Database(Protocol):
    def reading(self) -> AbstractContextManager[Connection]:
        """Each statement sees all that was committed before it."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction. Only one runs at a time, in all processes, so they commit in the order they began."""

    def wipe(self) -> None:
        """Leaves deleted rows in no byte of the files."""

    def close(self) -> None: ...


def folder(home: str) -> str:
    return os.path.join(home, "hub")


def first_state() -> Row:
    return os.urandom(6).hex(), _FORMAT, os.urandom(32).hex(), 0, 0, 0, 0


def open_database(home: str, url: str | None) -> Database:
    """The PostgreSQL database at `url`, else the SQLite one in Backstory's home. Its tables are made if need be."""
    database: Database
    if not url:
        database = _Sqlite(folder(home))
    elif url.lower().startswith(("postgresql://", "postgres://")):
        try:
            from backstory.server.postgres import Postgres
        except ImportError:
            raise InvalidInputError(
                "PostgreSQL needs psycopg. Install Backstory again with its `postgres` extra."
            ) from None
        database = Postgres(url)
    else:
        raise InvalidInputError("A database URL begins with postgresql://. Give none to use SQLite.")
    with database.reading() as connection:
        is_newer = connection.rows("SELECT format FROM hub_state")[0][0] > _FORMAT
    if is_newer:
        database.close()
        raise StoreError("The hub's database was written by a newer Backstory. Upgrade to open it.")
    return database


def exists_in(home: str) -> bool:
    return os.path.exists(os.path.join(folder(home), "log.db"))


def back_up(home: str, path: str) -> None:
    """Copies the SQLite database, which may be in use, to a new file."""
    with closing(_Sqlite(folder(home))) as database, database.reading() as connection:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        connection.rows("VACUUM INTO ?", (path,))


def copy(source: Database, target: Database) -> int:
    """Makes a new database the same hub as `source`, and returns the number of changes."""
    with source.writing() as old, target.writing() as new:
        if new.rows("SELECT 1 FROM hub_changes UNION ALL SELECT 1 FROM hub_tokens LIMIT 1"):
            raise InvalidInputError("That database already holds a hub. Give an empty one.")
        new.rows("DELETE FROM hub_state")
        for table, key in TABLES.items():
            page = old.rows(f"SELECT * FROM {table} ORDER BY {key} LIMIT 200")
            while page:
                new.insert(table, page)
                page = old.rows(
                    f"SELECT * FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT 200", page[-1][:1]
                )
        return int(new.rows("SELECT count(*) FROM hub_changes")[0][0])


class _SqliteConnection:
    def __init__(self, path: str) -> None:
        self.raw = apsw.Connection(path)
        self.raw.set_busy_timeout(_WAIT_SECONDS * 1000)
        self.rows("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return self.raw.execute(sql, tuple(values)).fetchall()

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if rows:
            self.raw.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


class _Sqlite:
    def __init__(self, directory: str) -> None:
        self._path = os.path.join(directory, "log.db")
        self._idle: list[_SqliteConnection] = []
        # Threads wait here, since SQLite's own waiting is a sleep.
        self._writer = threading.Lock()
        for each in (os.path.dirname(directory), directory):
            os.makedirs(each, mode=0o700, exist_ok=True)
        with holding(directory, "migration", wait=-1):
            if not os.path.exists(self._path):
                os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
            with self.reading() as connection:
                if connection.rows("SELECT 1 FROM sqlite_schema"):
                    return
                connection.rows("PRAGMA journal_mode = WAL")
            with self.writing() as connection:
                connection.rows(SCHEMA.replace("BIGINT", "INTEGER").replace("BYTEA", "BLOB"))
                connection.insert("hub_state", [first_state()])

    @contextmanager
    def reading(self) -> Iterator[_SqliteConnection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = _SqliteConnection(self._path)
            try:
                yield connection
            finally:
                if connection.raw.in_transaction:
                    connection.rows("ROLLBACK")
                self._idle.append(connection)
        except apsw.Error as error:
            raise StoreError(f"The hub's database {self._path} failed ({error}).") from error

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._writer, self.reading() as connection:
            connection.rows("BEGIN IMMEDIATE")
            yield connection
            connection.rows("COMMIT")

    def wipe(self) -> None:
        with self._writer, self.reading() as connection:
            connection.rows("VACUUM")
            if connection.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                raise StoreError(
                    f"Another process is still reading {self._path}, so erased text may remain in it."
                )

    def close(self) -> None:
        while self._idle:
            self._idle.pop().raw.close()
