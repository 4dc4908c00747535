"""The hub's database in PostgreSQL, which several hub processes can share."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg_pool import ConnectionPool

from backstory.errors import StoreError
from backstory.server.log_database import InUseError
from backstory.server.log_database.schema import SCHEMA, first_state
from backstory.store.rows import Row
from backstory.text.secrets.redact import redact

_CONNECTIONS = 8
_CONNECT_SECONDS = 10
_WAIT_SECONDS = 60
_TRUST_SECONDS = 0.5
# All other use of the log queues up behind a rewrite that waits for its lock.
_LOCK_SECONDS = 2
# Held until commit. A sequence would hand out numbers that commit out of order, which a reader would skip.
_ONE_WRITER = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'backstor')})"


class _Connection:
    def __init__(self, raw: psycopg.Connection[Any]) -> None:
        self._raw = raw

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]:
        cursor = self._raw.execute(sql.replace("?", "%s"), values, binary=True)
        return cursor.fetchall() if cursor.description else []

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        with self._raw.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        cause = redact(str(error).strip().partition("\n")[0])
        raise StoreError(f"The hub's PostgreSQL database failed: {cause}") from error


def _configure(raw: psycopg.Connection[Any]) -> None:
    # A writer must see what the one before it committed, whatever the server's default.
    raw.execute("SET default_transaction_isolation = 'read committed'")
    # A hub process that vanishes must not keep the others from writing.
    raw.execute(f"SET idle_in_transaction_session_timeout = '{_WAIT_SECONDS}s'")


class Postgres:
    def __init__(self, url: str) -> None:
        options: dict[str, Any] = {
            "autocommit": True,
            "connect_timeout": _CONNECT_SECONDS,
            "client_encoding": "utf8",
        }
        # Not through the pool, which would hide why it cannot connect.
        with _explained(), psycopg.connect(url, **options) as raw, raw.transaction():
            raw.execute(_ONE_WRITER)
            if not raw.execute(
                "SELECT 1 FROM pg_tables WHERE tablename = 'hub_state' AND schemaname = current_schema()"
            ).rowcount:
                raw.execute(SCHEMA)
                # Statistics would keep samples of the text.
                raw.execute("ALTER TABLE hub_changes ALTER body SET STATISTICS 0")
                _Connection(raw).insert("hub_state", [first_state()])
        self._checked: WeakKeyDictionary[psycopg.Connection[Any], float] = WeakKeyDictionary()
        # Writers wait here, where they keep no connection from a reader.
        self._writer = threading.Lock()
        self._pool = ConnectionPool(
            url,
            kwargs=options,
            min_size=1,
            max_size=_CONNECTIONS,
            timeout=_CONNECT_SECONDS * 2,
            configure=_configure,
            check=self._check,
            open=True,
        )

    def _check(self, raw: psycopg.Connection[Any]) -> None:
        """Tests a pooled connection, since the server may have restarted; not each time, which doubles round trips."""
        if time.monotonic() - self._checked.get(raw, 0) > _TRUST_SECONDS:
            ConnectionPool.check_connection(raw)
            self._checked[raw] = time.monotonic()

    @contextmanager
    def reading(self) -> Iterator[_Connection]:
        with _explained(), self._pool.connection() as raw:
            yield _Connection(raw)

    @contextmanager
    def writing(self) -> Iterator[_Connection]:
        with self._writer, _explained(), self._pool.connection() as raw, raw.transaction():
            raw.execute(_ONE_WRITER)
            yield _Connection(raw)

    def wipe(self) -> None:
        with _explained(), self._pool.connection() as raw:
            try:
                with raw.transaction():
                    raw.execute(f"SET LOCAL lock_timeout = '{_LOCK_SECONDS}s'")
                    # This rewrites the table. VACUUM FULL would keep rows that an open transaction could see.
                    raw.execute("ALTER TABLE hub_changes ALTER body TYPE bytea USING body || ''::bytea")
            except psycopg.errors.LockNotAvailable:
                raise InUseError() from None
            # Lets the server drop the write-ahead log that held the text, where the role is allowed to ask.
            for statement in ("SELECT pg_switch_wal()", "CHECKPOINT"):
                with suppress(psycopg.errors.InsufficientPrivilege):
                    raw.execute(statement)

    def close(self) -> None:
        self._pool.close()
