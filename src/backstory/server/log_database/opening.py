"""Opening the hub's database in SQLite or PostgreSQL, backing it up, and copying it to another."""

import os
from contextlib import closing

from backstory.errors import InvalidInputError, StoreError
from backstory.server.log_database import Database, folder
from backstory.server.log_database.schema import FORMAT, TABLES
from backstory.server.log_database.sqlite import FILE_NAME, Sqlite


def open_database(home: str, url: str | None) -> Database:
    """The PostgreSQL database at `url`, else the SQLite one in Backstory's home. Its tables are made if need be."""
    database: Database
    if not url:
        database = Sqlite(folder(home))
    elif url.lower().startswith(("postgresql://", "postgres://")):
        try:
            from backstory.server.log_database.postgres import Postgres
        except ImportError:
            raise InvalidInputError(
                "PostgreSQL needs psycopg. Install Backstory again with its `postgres` extra."
            ) from None
        database = Postgres(url)
    else:
        raise InvalidInputError("A database URL begins with postgresql://. Give none to use SQLite.")
    with database.reading() as connection:
        is_newer = connection.rows("SELECT format FROM hub_state")[0][0] > FORMAT
    if is_newer:
        database.close()
        raise StoreError("The hub's database was written by a newer Backstory. Upgrade to open it.")
    return database


def exists_in(home: str) -> bool:
    return os.path.exists(os.path.join(folder(home), FILE_NAME))


def back_up(home: str, path: str) -> None:
    """Copies the SQLite database, which may be in use, to a new file."""
    with closing(Sqlite(folder(home))) as database, database.reading() as connection:
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        connection.rows("VACUUM INTO ?", (path,))


def copy(source: Database, target: Database) -> int:
    """Copies the hub in `source` into the empty `target`, and returns the number of changes."""
    with source.writing() as old, target.writing() as new:
        if new.rows("SELECT 1 FROM hub_changes UNION ALL SELECT 1 FROM hub_tokens LIMIT 1"):
            raise InvalidInputError("That database already holds a hub. Give an empty one.")
        new.rows("DELETE FROM hub_state")
        for table, key in TABLES.items():
            batch = old.rows(f"SELECT * FROM {table} ORDER BY {key} LIMIT 200")
            while batch:
                new.insert(table, batch)
                batch = old.rows(
                    f"SELECT * FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT 200", batch[-1][:1]
                )
        return int(new.rows("SELECT count(*) FROM hub_changes")[0][0])
