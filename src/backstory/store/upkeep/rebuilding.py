"""Making the store anew from what it was given, which mends all that is derived and gets past damaged pages."""

import json
from collections.abc import Iterator
from contextlib import suppress

import apsw

from backstory.store import journal
from backstory.store.archive import search_index, steps, summaries
from backstory.store.database import Store
from backstory.store.erasure import purges
from backstory.store.records.history import Record
from backstory.store.rows import Row

# These, and the full-text indexes, follow from records and steps. Every other table is copied.
_DERIVED = (
    *("projects", "checkouts", "entries", "entry_words", "entry_vocabulary", "entry_vectors", "feedback"),
    *("topics", "bindings", "suggestions", "verdicts", "noticed", "purged", "prompt_terms", "profiles"),
    "learnt",
    "shelves",
)
# How far logs and the hub were read. Without them both are read again, which brings back what they still have.
_POSITIONS = ("sources", "outbox", "hub_link")
_UNREADABLE = (apsw.CorruptError, UnicodeDecodeError)
_LAST_ROW = (1 << 63) - 1


def fill(old: Store, new: Store) -> list[str]:
    """Fills an empty store. Returns the tables of which some rows could not be read."""
    sql = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*'"
    copied = [name for name in new.column(sql) if name not in (*_DERIVED, *_POSITIONS, "records")]
    reader = _Reader(old, new)
    with new.writing():
        reader.copy("sqlite_sequence")  # so that no number is given out twice
        for record in reader.records():
            if not journal.attempt(new, record, journal.take):
                reader.damaged.add("records")
        new.run("DELETE FROM meta WHERE key = 'traces'")  # nothing erased was ever in this file
        for table in copied:
            reader.copy(table)
        _index_sessions(new)
        for table in (
            () if reader.damaged else _POSITIONS
        ):  # the link last, or all would be queued for the hub
            reader.copy(table)
        purges.settle(new)
    return sorted(reader.damaged)


def _index_sessions(store: Store) -> None:
    store.run("DELETE FROM steps WHERE session NOT IN (SELECT number FROM sessions)")
    for session in store.column("SELECT number FROM sessions"):
        with search_index.deferred(store):
            search_index.refresh(store, *steps.span(session))
            summaries.summarise(store, session)
    summaries.recount_prompts(store)


class _Reader:
    def __init__(self, old: Store, new: Store) -> None:
        self._old, self._new = old, new
        self.damaged: set[str] = set()

    def copy(self, table: str) -> None:
        columns = self._columns(table)
        sql = f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        for row in self._rows(table):
            try:
                self._new.connection.execute(sql, row)
            except (apsw.ConstraintError, apsw.MismatchError):
                self.damaged.add(table)

    def records(self) -> Iterator[Record]:
        for *head, body in self._rows("records"):
            try:
                record = Record._make((*head, json.loads(body)))
            except (ValueError, TypeError):
                self.damaged.add("records")
            else:
                yield record

    def _columns(self, table: str) -> list[str]:
        return self._new.column("SELECT name FROM pragma_table_info(?)", (table,))

    def _rows(self, table: str) -> Iterator[Row]:
        """All that can be read, some of them twice if the table is damaged."""
        columns, read = ", ".join(self._columns(table)), self._old.connection.execute
        if self._new.value("SELECT wr FROM pragma_table_list(?)", (table,)):
            try:
                yield from read(f"SELECT {columns} FROM {table} NOT INDEXED")
            except _UNREADABLE:
                self.damaged.add(table)
            return
        sql = f"SELECT rowid, {columns} FROM {table} NOT INDEXED WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
        done, leap = -1, 1
        # A damaged page ends a scan. So leap ever further past it, and from there read backwards too.
        while (start := done + leap) <= _LAST_ROW:
            if leap > 1:
                with suppress(*_UNREADABLE):
                    yield from (row[1:] for row in read(f"{sql} DESC", (done + 1, start)))
            try:
                for row in read(sql, (start, _LAST_ROW)):
                    done, leap = max(done, row[0]), 1
                    yield row[1:]
                return
            except _UNREADABLE:
                self.damaged.add(table)
                leap *= 2
