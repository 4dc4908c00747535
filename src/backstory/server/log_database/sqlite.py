"""The hub's database in SQLite, for one hub process."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import apsw

from backstory.errors import StoreError
from backstory.server.log_database import InUseError
from backstory.server.log_database.schema import SCHEMA, first_state
from backstory.store.rows import Row
from backstory.system.locks import holding

FILE_NAME = "log.db"
_WAIT_SECONDS = 120


class _Connection:
    def __init__(self, path: str) -> None:
        self.raw = apsw.Connection(path)
        self.raw.set_busy_timeout(_WAIT_SECONDS * 1000)
        self.rows("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        return self.raw.execute(sql, tuple(values)).fetchall()

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if rows:
            self.raw.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


class Sqlite:
    def __init__(self, directory: str) -> None:
        self._path = os.path.join(directory, FILE_NAME)
        self._idle: list[_Connection] = []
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
    def reading(self) -> Iterator[_Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = _Connection(self._path)
            try:
                yield connection
            finally:
                if connection.raw.in_transaction:
                    connection.rows("ROLLBACK")
                self._idle.append(connection)
        except apsw.Error as error:
            raise StoreError(f"The hub's database {self._path} failed ({error}).") from error

    @contextmanager
    def writing(self) -> Iterator[_Connection]:
        with self._writer, self.reading() as connection:
            connection.rows("BEGIN IMMEDIATE")
            yield connection
            connection.rows("COMMIT")

    def wipe(self) -> None:
        with self._writer, self.reading() as connection:
            connection.rows("VACUUM")
            if connection.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
                raise InUseError()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().raw.close()
