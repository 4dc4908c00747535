"""Reading an agent's SQLite database in place, also while the agent writes to it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import quote

import apsw

from backstory.agents.kit.layout import source
from backstory.errors import InvalidInputError

_BUSY_MILLISECONDS = 2000
_WAL_VERSIONS = slice(18, 20)  # of the file's header: both are 2 in WAL mode


@contextmanager
def opened(path: str) -> Iterator[apsw.Connection]:
    """A read-only connection on which every query sees the same snapshot.

    Emit the last checkpoint after the block: leaving it can still reject what was read.
    Select free text as `CAST(column AS BLOB)`, or one invalid byte fails the whole query.
    """
    before, at_rest = source(path), _is_closed_wal_database(path)
    # Even a read-only connection would create the -wal and -shm files, and leave them behind.
    options = "immutable=1" if at_rest else "mode=ro"
    uri = f"file:{quote(os.fsencode(path), safe='')}?{options}"  # SQLite refuses file://server/share
    try:
        with closing(apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)) as db:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            db.execute("PRAGMA trusted_schema = OFF; BEGIN")
            yield db
    except apsw.Error as error:
        raise InvalidInputError(f"the database cannot be read: {error}") from error
    # An immutable connection holds no lock. The source's stamp has moved too, so it is read again.
    if at_rest and source(path) != before:
        raise InvalidInputError("the database changed while it was read")


def columns(db: apsw.Connection, table: str) -> frozenset[str]:
    """The table's column names; none if there is no such table."""
    return frozenset(name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,)))


def selection(db: apsw.Connection, table: str, *names: str) -> str:
    """A SELECT list in which a column that this version of the agent lacks is NULL."""
    present = columns(db, table)
    return ", ".join(f'"{name}"' if name in present else "NULL" for name in names)


def _is_closed_wal_database(path: str) -> bool:
    if os.path.exists(f"{os.path.realpath(path)}-wal"):
        return False
    with open(path, "rb") as file:
        return file.read(_WAL_VERSIONS.stop)[_WAL_VERSIONS] == b"\2\2"
