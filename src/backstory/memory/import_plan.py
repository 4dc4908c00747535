"""Working out what an import would add and change. All that is wrong with a file shows here, and nothing is written."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from msgspec.structs import replace

from backstory.memory.entry_lines import EntryLine, refusal
from backstory.model import Scope
from backstory.store.database import Store, new_ids
from backstory.store.erasure import purges
from backstory.store.erasure.notes import Notes
from backstory.store.memory import entries

# The project of each directory and remote that a file names.
Places = Mapping[tuple[str | None, str | None], str]


class Numbered(NamedTuple):
    number: int
    line: EntryLine


class Plan(NamedTuple):
    ids: list[str]  # in the file's order
    purged: int
    # By id and oldest first, since the version with the latest clock is the current one.
    new: dict[str, Numbered]
    lineages: dict[str, str]  # of the entries that have other versions
    amended: dict[str, list[Numbered]]  # the lines that pin a stored entry, or add cues or triggers to it


def scope_of(line: EntryLine, places: Places) -> Scope:
    return Scope(places[line.cwd, line.remote] if line.cwd else None, line.domain)


def plan(store: Store, lines: Sequence[tuple[int, EntryLine]], places: Places) -> Plan:
    purged, erased, unused = purges.targets(store), Notes(store), iter(new_ids("ent", len(lines)))
    stored = entries.digests(store)
    ids: list[str] = []
    new: dict[str, Numbered] = {}
    amended: dict[str, list[Numbered]] = {}
    by_text: dict[tuple[Scope, str], str] = {}
    for number, given in lines:
        scope = scope_of(given, places)
        each = Numbered(number, line := _as_blanked(store, given, scope, erased))
        said = scope, " ".join(line.text.split())
        if line.id:
            there = _with_id(store, each, line.id, new)
        elif earlier := by_text.get(said):
            there = earlier if new[earlier].line == line else None
        elif entries.digest(line.text) in stored:
            there = _with_text(store, each, scope, amended)
        else:
            there = None
        ids.append(there or line.id or next(unused))
        if not there and erased.was_purged(line.text):
            purged.add(ids[-1])
        if not there and ids[-1] not in purged:
            new[ids[-1]] = each
            if line.status == "active":
                by_text[said] = ids[-1]
    lineages = _lineages(store, new)
    in_order = {entry: new[entry] for entry in _oldest_first(new)}
    return Plan(ids, len(purged.intersection(ids)), in_order, lineages, amended)


def _as_blanked(store: Store, line: EntryLine, scope: Scope, erased: Notes) -> EntryLine:
    """A line of an export that was made before a redaction, as it would be exported now."""
    text = erased.as_blanked(line.text)
    if text == line.text:
        return line
    stored = entries.get(store, line.id) if line.id else None
    if (stored and stored.text == line.text) or entries.with_text(store, line.text, scope):
        return line
    return replace(line, text=text)


def _with_id(store: Store, given: Numbered, entry: str, new: Mapping[str, Numbered]) -> str | None:
    """The id, if an earlier line or the store has it."""
    text = new[entry].line.text if entry in new else entries.text_of(store, entry)
    if text not in (None, given.line.text):
        raise refusal(
            given.number,
            f"{entry} is already there with another text, and an entry's text never changes. "
            'To correct it, write "supersedes" in place of "id".',
        )
    return None if text is None else entry


def _with_text(store: Store, given: Numbered, scope: Scope, amended: dict[str, list[Numbered]]) -> str | None:
    """The id of the stored entry that says the same. If the line adds to it, that is noted in `amended`."""
    line = given.line
    for same in entries.with_text(store, line.text, scope):
        if same.kind == line.kind and line.supersedes in (None, same.supersedes):
            if line.pinned > same.pinned or any(line.triggers) or not set(line.cues) <= set(same.cues):
                amended.setdefault(same.id, []).append(given)
            return same.id
    # A correction that was made is not made again, although another has superseded it since.
    for version in entries.versions(store, line.supersedes) if line.supersedes else ():
        is_same = (version.supersedes, version.kind) == (line.supersedes, line.kind)
        if is_same and version.superseded_by and version.text.split() == line.text.split():
            return version.id
    return None


def _oldest_first(new: Mapping[str, Numbered]) -> list[str]:
    """The file's order, except that each entry follows those that it replaces."""
    order: TopologicalSorter[str] = TopologicalSorter()
    for entry, (_, line) in new.items():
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


def _lineages(store: Store, new: Mapping[str, Numbered]) -> dict[str, str]:
    """The lineage of each entry that has other versions: the store's, where the store has one of them."""
    neighbours: dict[str, list[str]] = {}
    for entry, (number, line) in new.items():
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
