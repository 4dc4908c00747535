"""How far each log and memory file was read on this device, and which entries a memory file gave."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Literal, NamedTuple

from backstory.store import database
from backstory.store.database import Store

Kind = Literal["log", "memory"]

# Leads the stamp of a memory file whose project is unknown, which new logs may reveal.
UNPLACED = "unplaced "

# Ids are hashes, so every commit writes all over their index: it should fit the cache, and reach the file seldom.
_BULK = {"cache_size": -48_000, "wal_autocheckpoint": 16_000, "synchronous": 1}
_SHORT_WAL_BYTES = 1 << 20


class Reading(NamedTuple):
    path: str
    agent: str
    kind: Kind
    stamp: str  # empty while the file is only partly read
    bad_records: int = 0
    failed: bool = False
    problem: str | None = None
    cursor: bytes | None = None
    reader: int = 1  # the version of the reader that wrote the cursor
    rereading: bool = False  # it is being read from the top, though the store may have some of its steps
    unknown_types: str | None = None  # a JSON object: how many records of each type its reader did not know


def in_bulk(store: Store) -> AbstractContextManager[None]:
    """Settings for storing many logs. A power cut may undo the last commits, whose logs are then read again."""
    return store.set_to(_BULK)


@contextmanager
def in_passing(store: Store) -> Iterator[None]:
    """For a command that stores only what logs hold, and then ends. It does not wait for the disk."""
    store.run("PRAGMA synchronous = NORMAL")
    yield
    # Whoever opens the store next reads the whole write-ahead log, so a long one is not left behind.
    with suppress(OSError):
        if os.path.getsize(f"{database.path(store.home)}-wal") < _SHORT_WAL_BYTES:
            store.leave_checkpoint()


def name(path: str) -> str:
    """A path as it is stored. The system may give one that is not UTF-8."""
    return path if path.isascii() else path.encode("utf-8", "backslashreplace").decode()


def stamps(store: Store, kind: Kind) -> dict[str, str]:
    return dict(store.rows("SELECT path, stamp FROM sources WHERE kind = ?", (kind,)))


def stamps_of(store: Store, paths: Sequence[str]) -> dict[str, str]:
    sql = "SELECT path, stamp FROM sources WHERE path IN (SELECT value FROM json_each(?))"
    return dict(store.rows(sql, (json.dumps(paths),)))


def get(store: Store, path: str) -> Reading | None:
    return next(iter(store.select(Reading, "SELECT * FROM sources WHERE path = ?", (path,))), None)


def save(store: Store, reading: Reading) -> None:
    names = Reading._fields
    store.run(f"REPLACE INTO sources ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})", reading)


def outdated(store: Store, readers: Mapping[str, int]) -> list[str]:
    """The logs that another version than their agent's in `readers` read to the end, latest first."""
    logs = """SELECT s.path, s.rowid FROM json_each(?1) j CROSS JOIN sources s INDEXED BY sources_by_reader
              ON agent = j.key WHERE kind = 'log' AND stamp != ''"""
    # Two ranges, because an index cannot serve `<>`.
    sql = f"{logs} AND reader < j.value UNION ALL {logs} AND reader > j.value ORDER BY 2 DESC"
    return store.column(sql, (json.dumps(readers),))


def outdate_logs(store: Store) -> None:
    store.run("UPDATE sources SET reader = 0 WHERE kind = 'log'")


def make_due(store: Store, paths: Sequence[str]) -> None:
    """Has the next sync that finds these logs read them, though they have not changed."""
    store.run(
        "UPDATE sources SET stamp = '' WHERE path IN (SELECT value FROM json_each(?))", (json.dumps(paths),)
    )


def seen_here(store: Store) -> bytes:
    """The cursor of a memory file, which tells this home from a copy of it on another machine."""
    return str(os.stat(store.home).st_ino).encode()


def was_seen_here(store: Store, path: str) -> bool:
    """Whether a memory file was last read on this machine. Format 1 did not say, and is believed."""
    reading = get(store, path)
    return reading is not None and reading.cursor in (None, seen_here(store))


def disown_memory_files(store: Store) -> None:
    """For a backup that is restored: its memory files may be those of another machine."""
    store.run("UPDATE sources SET cursor = x'', stamp = '' WHERE kind = 'memory'")


def drop(store: Store, path: str) -> None:
    store.run("DELETE FROM sources WHERE path = ?", (path,))


def count(store: Store, kind: Kind) -> int:
    return int(store.value("SELECT count(*) FROM sources WHERE kind = ?", (kind,)))


def files_read(store: Store) -> dict[tuple[str, Kind], int]:
    sql = "SELECT agent, kind, count(*) FROM sources WHERE NOT failed GROUP BY agent, kind"
    return {(agent, kind): files for agent, kind, files in store.rows(sql)}


def troubled(store: Store) -> list[Reading]:
    sql = (
        "SELECT path, agent, kind, stamp, bad_records, failed, problem FROM sources WHERE problem IS NOT NULL"
    )
    return store.select(Reading, sql)


def unknown_types(store: Store) -> dict[str, dict[str, int]]:
    """For each agent, how many records of each unknown type its logs hold, commonest first."""
    sql = """SELECT agent, j.key, sum(j.value) AS records FROM sources, json_each(unknown_types) j
             GROUP BY agent, j.key ORDER BY records DESC, j.key"""
    found: dict[str, dict[str, int]] = {}
    for agent, name, records in store.rows(sql):
        found.setdefault(agent, {})[name] = records
    return found


def imported(store: Store, path: str) -> dict[str, str]:
    """The entry of each note of a memory file, by the note's key."""
    return dict(store.rows("SELECT key, entry FROM imports WHERE path = ?", (path,)))


def set_imported(store: Store, path: str, entries: Mapping[str, str]) -> None:
    store.run("DELETE FROM imports WHERE path = ?", (path,))
    store.run_many("INSERT INTO imports VALUES (?, ?, ?)", [(path, *each) for each in entries.items()])


def is_imported(store: Store, entry: str) -> bool:
    return bool(store.value("SELECT 1 FROM imports WHERE entry = ?", (entry,)))
