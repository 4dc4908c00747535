"""Exporting entries, and importing them: all of a file, or none if anything is wrong with it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import PureWindowsPath
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from backstory.errors import InvalidInputError, StoreError
from backstory.memory import import_plan, triggers
from backstory.memory.entries import amend
from backstory.memory.entry_lines import EntryLine, refusal, written
from backstory.memory.import_plan import Places, Plan
from backstory.model import NO_TRIGGERS, USER
from backstory.projects.remotes import normal_remote
from backstory.store import journal, new_entries, projects
from backstory.store.database import Store, new_ids
from backstory.store.memory import entries
from backstory.store.new_entries import Head
from backstory.store.records.entries import NewEntry, decided_by_user
from backstory.system.locks import holding
from backstory.text import times

_Each = TypeVar("_Each")

# For a transaction of about a tenth of a second: plain entries, and records that are derived one by one.
_PLAIN_AT_ONCE, _RECORDS_AT_ONCE = 2000, 200
_CHARS_OF_AN_ENTRY = 500  # a longer one counts as several
# Between two transactions, others who wait to write get their turn.
_PAUSE_SECONDS = 0.04


class Imported(NamedTuple):
    ids: list[str]  # in the file's order
    new: int
    purged: int  # left out, since what was purged never comes back
    absent: list[str]  # directories that are not on this machine


def export(store: Store, project: str | None) -> Iterator[str]:
    described = cache(lambda each: projects.get(store, each))
    for entry in entries.every_entry(store, project):
        yield written(entry, described(entry.scope.project) if entry.scope.project else None)


def import_lines(store: Store, lines: Sequence[tuple[int, EntryLine]]) -> Imported:
    """Saves the lines' entries, near-duplicates too, except those already there by id or by exact text.

    All is checked first. It is then written in short transactions, each of which has whole entries with all their
    versions, so the same lines finish an import that was cut short.
    """
    named = dict.fromkeys((line.cwd, line.remote) for _, line in lines)
    with holding(store.home, "import", wait=-1), store.set_to(new_entries.IN_BULK):
        with store.trying():
            places = _places(store, named)
        plan = import_plan.plan(store, lines, places)
        _amend(store, plan, store.trying)
        try:
            with store.writing():
                places, clock = _places(store, named), store.tick(len(plan.new) + 1)
            _amend(store, plan, store.writing)
            _add(store, plan, places, clock)
        except StoreError as error:
            raise StoreError(f"{error} Import the file again to add what is missing.") from error
    absent = sorted({cwd for cwd, _ in named if cwd and not os.path.isdir(_path(cwd))})
    return Imported(plan.ids, len(plan.new), plan.purged, absent)


def _places(store: Store, named: Iterable[tuple[str | None, str | None]]) -> Places:
    return {(cwd, remote): _project(store, _path(cwd), remote) for cwd, remote in named if cwd}


def _path(cwd: str) -> str:
    is_foreign = os.name != "nt" and PureWindowsPath(cwd).drive
    return cwd if is_foreign else os.path.abspath(os.path.expanduser(cwd))


def _project(store: Store, path: str, remote: str | None) -> str:
    """The directory's project, unless the directory is gone or now holds another repository."""
    if remote and os.path.isdir(path):
        found = projects.of_directory(store, path)
        if found.remote in (None, normal_remote(remote)):
            return found.id
        path = normal_remote(remote)  # the only name that it still has
    known = projects.of_directory(store, path, record=False, logged_remote=remote)
    if known.id != projects.UNSEEN and not os.path.isdir(path):
        return known.id
    return projects.of_directory(store, path, logged_remote=remote).id


def _batches(items: Iterable[_Each], size: Callable[[_Each], float], most: int) -> Iterator[list[_Each]]:
    """The items in batches of about `most`, with a pause before each but the first. Making a batch counts as pause."""
    batch: list[_Each] = []
    filled = free_until = 0.0
    for item in items:
        if filled >= most:
            time.sleep(max(0, free_until - time.monotonic()))
            yield batch
            batch, filled, free_until = [], 0, time.monotonic() + _PAUSE_SECONDS
        batch.append(item)
        filled += size(item)
    if batch:
        time.sleep(max(0, free_until - time.monotonic()))
        yield batch


def _amend(store: Store, plan: Plan, transaction: Callable[[], AbstractContextManager[None]]) -> None:
    for batch in _batches(plan.amended.items(), lambda each: len(each[1]), _RECORDS_AT_ONCE):
        with transaction():
            for entry, (number, line) in ((entry, each) for entry, its in batch for each in its):
                try:
                    amend(
                        store,
                        entry,
                        pinned=line.pinned or None,
                        add_cues=line.cues,
                        add_triggers=line.triggers,
                    )
                except InvalidInputError as error:
                    raise refusal(number, str(error)) from None


def _add(store: Store, plan: Plan, places: Places, clock: int) -> None:
    """Saves the new entries, with clocks from `clock` on."""
    replaced = {line.supersedes for _, line in plan.new.values()}
    device, now = store.device, times.now()
    versions: dict[str, list[tuple[Head, NewEntry]]] = {}

    def plain() -> Iterator[new_entries.Prepared]:
        for place, (record, entry) in enumerate(zip(new_ids("rec", len(plan.new)), plan.new, strict=True)):
            line = plan.new[entry].line
            head = Head(
                record, device, clock + place, times.parse(line.created_at) if line.created_at else now, entry
            )
            body = _body(plan, entry, places, is_replaced=entry in replaced)
            if entry in plan.lineages or any(line.triggers):
                versions.setdefault(body.lineage, []).append((head, body))
            else:
                yield new_entries.prepare(head, body)

    for batch in _batches(
        plain(), lambda each: max(1, len(each.body.text) / _CHARS_OF_AN_ENTRY), _PLAIN_AT_ONCE
    ):
        with store.writing():
            new_entries.add(store, batch)
    for lineages in _batches(versions.items(), lambda each: len(each[1]), _RECORDS_AT_ONCE):
        with store.writing():
            for lineage, its in lineages:
                _add_versions(store, plan, lineage, its)


def _body(plan: Plan, entry: str, places: Places, *, is_replaced: bool) -> NewEntry:
    line = plan.new[entry].line
    project, domain = import_plan.scope_of(line, places)
    # What was superseded stays out of recall, also when its successor does not come with it.
    is_orphan = line.status == "superseded" and not is_replaced and line.superseded_by not in plan.new
    return NewEntry(
        text=line.text,
        kind=line.kind,
        project=project,
        domain=domain,
        cues=list(line.cues),
        sources=list(line.sources),
        pinned=line.pinned,
        author=line.author,
        imported_from=line.imported_from,
        supersedes=line.supersedes,
        lineage=plan.lineages.get(entry, entry),
        forgotten=line.status == "forgotten" or is_orphan,
    )


def _add_versions(store: Store, plan: Plan, lineage: str, versions: Sequence[tuple[Head, NewEntry]]) -> None:
    decided = _decided(store, lineage)
    for head, body in versions:
        line = plan.new[head.target].line
        # An export may be older than the user's decisions here. A line without an id was written to correct.
        kept = decided if line.id else {"pinned": True} if decided.get("pinned") else {}
        journal.take(
            store, head.record(replace(body, **kept | ({"forgotten": True} if body.forgotten else {})))
        )
        if any(line.triggers):
            triggers.change(store, head.target, NO_TRIGGERS, USER, line.triggers)


def _decided(store: Store, lineage: str) -> dict[str, Any]:
    """What the user decided here about an entry that gets further versions."""
    current = entries.current(store, lineage)
    if not current:
        return {}
    return decided_by_user(store, current.id) | ({"pinned": True} if current.pinned else {})
