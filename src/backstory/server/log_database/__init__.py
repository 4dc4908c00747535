"""The interface of the hub's own database. SQLite and PostgreSQL implement it, and take the same SQL."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from backstory.store.rows import Row


class Connection(Protocol):
    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]: ...

    def insert(self, table: str, rows: Sequence[Row]) -> None: ...


class Database(Protocol):
    def reading(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement sees all that was committed before it."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction. Only one runs at a time, in all processes, so they commit in the order they began."""

    def wipe(self) -> None:
        """Rewrites the database's files so that nothing of the deleted rows remains."""

    def close(self) -> None: ...


def folder(home: str) -> str:
    return os.path.join(home, "hub")
