"""Telling which of a project's folders each session, entry and topic came from."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from backstory.model import USER
from backstory.projects import checkouts, identity
from backstory.projects.checkouts import Checkout, Folder
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.store.projects import known

# A command looks at its folder just before it saves, sooner than another could start. A clock counts microseconds.
_SAME_COMMAND = 100_000
# An agent saves an entry this close to a step of its session, in milliseconds.
_SAME_TURN = 120_000

# The side that each folder is on, by any name. A folder that is left out is on a side of its own.
Sides = Mapping[Folder, str]


class Belongings(NamedTuple):
    """The side of each session, current entry, topic and binding; None where it is in doubt."""

    sessions: dict[int, str | None]
    entries: dict[str, str | None]
    topics: dict[str, str | None]


class _Written(NamedTuple):
    id: str
    device: str
    clock: int
    at: int
    author: str


def sessions(store: Store, project: str, folders: Sequence[Checkout], sides: Sides) -> dict[int, str | None]:
    """The side of each of the project's sessions, by the folder in which it ran."""

    @cache
    def side(device: str, cwd: str) -> str | None:
        # Only this device can tell which repository a worktree belongs to.
        paths = [identity.locate(cwd).path, cwd] if device == store.device else [cwd]
        found = next(filter(None, (checkouts.holder(folders, device, each) for each in paths)), None)
        return sides.get(found.folder, "") if found else None

    sql = f"SELECT number, device, cwd FROM sessions WHERE project IN {FAMILY}"
    return {
        number: side(device, cwd) if cwd else None
        for number, device, cwd in store.rows(sql, {"project": project})
    }


def sort(store: Store, project: str, sides: Sides) -> Belongings:
    """Sorts all that a project holds by the sides of its folders."""
    folders = known.of_project(store, project)
    clues = _Clues(store, folders, sides, sessions(store, project, folders, sides))
    sql = f"SELECT id, lineage FROM entries WHERE project IN {FAMILY} AND superseded_by IS NULL"
    entries = {
        each: _agreed(clues.of_entry(lineage)) for each, lineage in store.rows(sql, {"project": project})
    }
    named = store.column(f"SELECT id FROM topics WHERE project IN {FAMILY}", {"project": project})
    topics = {each: _agreed(clues.of_topic(each)) for each in named}
    sql = f"SELECT id, topic FROM bindings WHERE project IN {FAMILY}"
    bindings = {each: topics.get(topic) for each, topic in store.rows(sql, {"project": project}) if topic}
    return Belongings(clues.sessions, entries, topics | bindings)


def _agreed(clues: Iterable[Iterable[str | None]]) -> str | None:
    """The side that the first clue to name just one names."""
    return next((named.pop() for clue in clues if len(named := set(clue) - {None}) == 1), None)


class _Clues(NamedTuple):
    """Each method yields groups of sides, the best evidence first."""

    store: Store
    folders: Sequence[Checkout]
    sides: Sides
    sessions: dict[int, str | None]

    def of_entry(self, lineage: str) -> Iterator[Iterable[str | None]]:
        sql = "SELECT path FROM entry_places JOIN entries ON id = entry WHERE lineage = ?"
        saved_in = {(self.store.device, path) for path in self.store.column(sql, (lineage,))}
        yield self._sides_of(each for each in self.folders if each.folder in saved_in)
        sql = "SELECT value FROM entries, json_each(sources) WHERE lineage = ?"
        yield self._of_sessions(self.store.column(sql, (lineage,)))
        sql = "SELECT id, device, clock, at, author FROM entries WHERE lineage = ? ORDER BY clock LIMIT 1"
        yield from self._by_time(self.store.select(_Written, sql, (lineage,))[0])

    def of_topic(self, topic: str) -> Iterator[Iterable[str | None]]:
        sql = "SELECT name FROM bindings WHERE topic = ? AND kind = 'session'"
        yield self._of_sessions(self.store.column(sql, (topic,)))
        sql = "SELECT id, device, clock, at, ? AS author FROM records WHERE target = ? ORDER BY clock LIMIT 1"
        yield from self._by_time(self.store.select(_Written, sql, (USER, topic))[0])

    def _by_time(self, written: _Written) -> Iterator[Iterable[str | None]]:
        there = [
            each for each in self.folders if each.device == written.device and each.clocks[0] <= written.clock
        ]
        yield self._sides_of(there)
        yield self._sides_of(
            each
            for each in there
            if any(0 <= written.clock - clock <= _SAME_COMMAND for clock in each.clocks)
        )
        # A person may type in one folder while an agent works in another, so this goes only for agents.
        moment = written.at - _SAME_TURN, written.at + _SAME_TURN
        sql = """SELECT number FROM sessions
                 WHERE agent = ? AND device = ? AND last_at >= ? AND coalesce(started_at, 0) <= ?"""
        active = "SELECT 1 FROM steps WHERE number BETWEEN ? AND ? AND at BETWEEN ? AND ? LIMIT 1"
        yield [
            self.sessions.get(number)
            for number in self.store.column(sql, (written.author, written.device, *moment))
            if self.store.value(active, (*steps.span(number), *moment))
        ]

    def _sides_of(self, folders: Iterable[Checkout]) -> list[str]:
        return [self.sides.get(each.folder, "") for each in folders]

    def _of_sessions(self, ids: Sequence[str]) -> list[str | None]:
        """The sides of the sessions that have these ids, or turns with them."""
        among = "id IN (SELECT value FROM json_each(?1))"
        sql = f"SELECT session FROM steps WHERE {among} UNION SELECT number FROM sessions WHERE {among}"
        return [self.sessions.get(number) for number in self.store.column(sql, (json.dumps(ids),))]
