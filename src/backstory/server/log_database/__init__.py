"""The interface of the hub's own database. SQLite and PostgreSQL implement it, and take the same SQL."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from backstory.errors import StoreError
from backstory.store.rows import Row


class InUseError(StoreError):
    """The database's files cannot be rewritten while another program reads them."""

    def __init__(self) -> None:
        super().__init__(
            "Another program, such as a backup, is reading the hub's database, so traces of erased text "
            "remain in its files. The hub clears them once that has ended."
        )


class Connection(Protocol):
    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Row]: ...

    def insert(self, table: str, rows: Sequence[Row]) -> None: ...


class Database(Protocol):
    def reading(self) -> AbstractContextManager[Connection]:
        """A connection on which each statement sees all that was committed before it."""

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction. Only one runs at a time, in all processes, so they commit in the order they began."""

    def wipe(self) -> None:
        """Rewrites the database's files so that nothing of the deleted rows remains, or raises `InUseError`."""

    def close(self) -> None: ...


def folder(home: str) -> str:
    return os.path.join(home, "hub")
