"""Copying a whole SQLite database while it may be in use."""

import os
from contextlib import closing, suppress

import apsw

from backstory.errors import StoreError


def to_file(source: apsw.Connection, target: str, *, checked: bool) -> None:
    """Writes the database as it is at one moment. `target` is replaced only by a whole copy.

    Damage to the source is raised as SQLite's own error.
    """
    folder, partial = os.path.dirname(target), target + ".partial"
    make_folder(folder)
    _remove(partial)
    os.close(os.open(partial, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        with closing(apsw.Connection(partial)) as copy:
            copy.execute("PRAGMA journal_mode = OFF; PRAGMA fullfsync = ON").fetchall()
            between(source, copy)
            if checked and (verdict := copy.execute("PRAGMA quick_check(1)").get) != "ok":
                raise apsw.CorruptError(" ".join(verdict.split()))
        os.replace(partial, target)
    except (apsw.CorruptError, apsw.NotADBError):
        raise
    except apsw.Error as error:
        # While copying, SQLite gives an error no text of its own.
        cause = "the disk is full" if isinstance(error, apsw.FullError) else type(error).__name__
        raise StoreError(f"Cannot write a backup to {folder}: {cause}.") from error
    finally:
        _remove(partial)


def between(source: apsw.Connection, target: apsw.Connection) -> None:
    """Replaces the target's contents with the source's, in one transaction."""
    with target.backup("main", source, "main") as copying:
        copying.step()


def make_folder(folder: str) -> None:
    """Makes a private folder. Unlike `os.makedirs`, it makes the folders above private too."""
    if not os.path.isdir(folder):
        make_folder(os.path.dirname(folder))
        os.makedirs(folder, mode=0o700, exist_ok=True)


def _remove(path: str) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.remove(path + suffix)
