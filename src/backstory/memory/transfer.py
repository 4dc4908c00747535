"""Exporting entries, and importing them: all of a file, or none."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from backstory.errors import InvalidInputError
from backstory.memory import triggers
from backstory.memory.entries import amend
from backstory.memory.entry_lines import EntryLine, refusal, written
from backstory.model import NO_TRIGGERS, USER, Scope
from backstory.projects.remotes import normal_remote
from backstory.store import journal, projects
from backstory.store.database import Store, new_id
from backstory.store.erasure import purges
from backstory.store.erasure.notes import Notes
from backstory.store.memory import entries
from backstory.store.records.entries import NewEntry, decided_by_user
from backstory.text import times


class Imported(NamedTuple):
    ids: list[str]  # in the file's order
    new: int
    purged: int  # left out, since what was purged never comes back
    absent: list[str]  # directories that are not on this machine


class _New(NamedTuple):
    number: int
    line: EntryLine
    scope: Scope


def export(store: Store, project: str | None) -> Iterator[str]:
    described = cache(lambda each: projects.get(store, each))
    for entry in entries.every_entry(store, project):
        yield written(entry, described(entry.scope.project) if entry.scope.project else None)


def import_lines(store: Store, lines: Sequence[tuple[int, EntryLine]]) -> Imported:
    """Saves the lines' entries, near-duplicates too, except those already there by id or by exact text."""
    with store.writing():
        places = {(line.cwd, line.remote): "" for _, line in lines if line.cwd}
        places = {(cwd, remote): _project(store, _path(cwd), remote) for cwd, remote in places}
        purged, erased = purges.targets(store), Notes(store)
        ids: list[str] = []
        new: dict[str, _New] = {}
        by_text: dict[tuple[Scope, str], str] = {}
        for number, given in lines:
            scope = Scope(places[given.cwd, given.remote] if given.cwd else None, given.domain)
            line = _as_blanked(store, given, scope, erased)
            try:
                there = _already_there(store, line, scope, new, by_text)
            except InvalidInputError as error:
                raise refusal(number, str(error)) from None
            ids.append(there or line.id or new_id("ent"))
            if not there and erased.was_purged(line.text):
                purged.add(ids[-1])
            if not there and ids[-1] not in purged:
                new[ids[-1]] = _New(number, line, scope)
                if line.status == "active":
                    by_text[scope, " ".join(line.text.split())] = ids[-1]
        _write(store, new)
    absent = sorted({cwd for cwd, _ in places if not os.path.isdir(_path(cwd))})
    return Imported(ids, len(new), len(purged.intersection(ids)), absent)


def _as_blanked(store: Store, line: EntryLine, scope: Scope, erased: Notes) -> EntryLine:
    """A line of an export that was made before a redaction, as it would be exported now."""
    text = erased.as_blanked(line.text)
    stored = entries.get(store, line.id) if line.id else None
    if (
        text == line.text
        or (stored and stored.text == line.text)
        or entries.with_text(store, line.text, scope)
    ):
        return line
    return replace(line, text=text)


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


def _already_there(
    store: Store,
    line: EntryLine,
    scope: Scope,
    new: Mapping[str, _New],
    by_text: Mapping[tuple[Scope, str], str],
) -> str | None:
    if line.id:
        there = new[line.id].line if line.id in new else entries.get(store, line.id)
        if there and there.text != line.text:
            raise InvalidInputError(
                f"{line.id} is already there with another text, and an entry's text never changes. "
                'To correct it, write "supersedes" in place of "id".'
            )
        return line.id if there else None
    if earlier := by_text.get((scope, " ".join(line.text.split()))):
        return earlier if new[earlier].line == line else None
    same = next(iter(entries.with_text(store, line.text, scope)), None)
    if not same or same.kind != line.kind or line.supersedes not in (None, same.supersedes):
        return None
    return amend(
        store, same.id, pinned=line.pinned or None, add_cues=line.cues, add_triggers=line.triggers
    ).id


def _write(store: Store, new: Mapping[str, _New]) -> None:
    """Saves the new entries, oldest first, since the version that is written last is the current one."""
    replaced = {line.supersedes for _, line, _ in new.values()}
    lineages = _lineages(store, new)
    decided = {each: _decided(store, each) for each in set(lineages.values())}
    for entry in _oldest_first(new):
        _, line, scope = new[entry]
        # What was superseded stays out of recall, also when its successor does not come with it.
        is_orphan = line.status == "superseded" and entry not in replaced and line.superseded_by not in new
        body = NewEntry(
            text=line.text,
            kind=line.kind,
            **scope._asdict(),
            cues=list(line.cues),
            sources=list(line.sources),
            pinned=line.pinned,
            author=line.author,
            imported_from=line.imported_from,
            supersedes=line.supersedes,
            lineage=lineages.get(entry, entry),
            forgotten=line.status == "forgotten" or is_orphan,
        )
        kept = decided.get(body.lineage, {})
        # An export may be older than the user's decisions here. A line without an id was written to correct.
        if not line.id:
            kept = {"pinned": True} if kept.get("pinned") else {}
        body = msgspec.structs.replace(body, **kept | ({"forgotten": True} if body.forgotten else {}))
        journal.append(store, entry, body, times.parse(line.created_at) if line.created_at else None)
        if any(line.triggers):
            triggers.change(store, entry, NO_TRIGGERS, USER, line.triggers)


def _decided(store: Store, lineage: str) -> dict[str, Any]:
    """What the user decided here about an entry that gets further versions."""
    current = entries.current(store, lineage)
    if not current:
        return {}
    return decided_by_user(store, current.id) | ({"pinned": True} if current.pinned else {})


def _oldest_first(new: Mapping[str, _New]) -> list[str]:
    """The file's order, except that each entry follows those that it replaces."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for entry, (_, line, _) in new.items():
        if line.supersedes and line.supersedes in new:
            order.add(entry, line.supersedes)
        if line.superseded_by and line.superseded_by in new:
            order.add(line.superseded_by, entry)
    try:
        linked = list(order.static_order())
    except CycleError as error:
        first = error.args[1][0]
        raise refusal(new[first].number, f"{first} supersedes itself, by way of other entries.") from None
    # Linked entries keep the places that they have, and only change places among themselves.
    waiting, is_linked = iter(linked), set(linked)
    return [next(waiting) if entry in is_linked else entry for entry in new]


def _lineages(store: Store, new: Mapping[str, _New]) -> dict[str, str]:
    """The lineage of each entry that has other versions: the store's, where the store has one of them."""
    neighbours: dict[str, list[str]] = {}
    for entry, (number, line, _) in new.items():
        old = line.supersedes
        # An exported entry may name one that was purged, or that was not exported with it.
        if old and not line.id and old not in new and not entries.get(store, old):
            raise refusal(number, f"It supersedes {old}, which is neither in the file nor in the store.")
        for other in filter(None, (old, line.superseded_by if line.superseded_by in new else None)):
            neighbours.setdefault(entry, []).append(other)
            neighbours.setdefault(other, []).append(entry)
    lineages: dict[str, str] = {}
    stored = [each for each in neighbours if each not in new and entries.get(store, each)]
    for start in [*stored, *(each for each in neighbours if each in new)]:
        lineage = start if start in new else entries.lineage(store, start)
        reached = [start]
        while reached:
            if (entry := reached.pop()) not in lineages:
                lineages[entry] = lineage
                reached += neighbours[entry]
    return lineages
