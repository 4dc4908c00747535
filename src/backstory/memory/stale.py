"""Stale entries: those that name a path which has left the repository since. They are marked, never forgotten."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from glob import escape as glob_escape

from backstory.model import Entry, GonePath
from backstory.projects import identity
from backstory.projects.removals import Checkout
from backstory.store import projects
from backstory.store.database import Store
from backstory.store.memory import entries
from backstory.text import lazy
from backstory.text.clean import one_line

# How long git may take. What it cannot tell in a hook, the next sync finds out for it.
IN_A_HOOK, AT_LEISURE = 0.25, 10.0

_MOST_PATHS = 20
_MOVES_SECONDS = 60
_WORD = lazy.pattern(r"`([^`\s]{1,200})`|([\w@.+/:~$*-]+)", re.ASCII)
_LINE_NUMBER = lazy.pattern(r"(?::[\d-]+)*[.:]*$")
_PATH = lazy.pattern(r"(?!.*\.\.)(?!-)[\w@.+-]+(?:/[\w@.+\[\]-]+)*")
_FILE_NAME = lazy.pattern(r"\w\w\.[A-Za-z]\w*$|^\.\w|[a-z]file$")
_WILDCARD_ON = lazy.pattern(r"[^/]*[*?].*")


def marked(
    store: Store, found: Sequence[Entry], cwd: str | None = None, seconds: float = IN_A_HOOK
) -> list[Entry]:
    """The entries, each with its `gone` paths. They are looked for in the worktree of `cwd`, if it is theirs."""
    deadline = time.monotonic() + seconds
    by_project = defaultdict(list)
    for entry in found:
        if entry.scope.project and entry.status == "active":
            by_project[entry.scope.project].append(entry)
    gone: dict[str, tuple[GonePath, ...]] = {}
    for project, its in by_project.items():
        places = projects.places_here(store, project)
        named = {entry.id: list(dict.fromkeys(_named_paths(entry, places)))[:_MOST_PATHS] for entry in its}
        if not any(named.values()) or not (root := _checkout(places, cwd)):
            continue
        removals = Checkout(root, store.home, deadline).removals(
            path for each in named.values() for path in each
        )
        for entry in its:
            gone[entry.id] = tuple(
                GonePath(path, removal.moved_to and one_line(removal.moved_to, 200))
                for path in named[entry.id]
                # An entry that was written after the removal knows of it.
                if (removal := removals.get(path)) and (removal.at is None or removal.at >= entry.at // 1000)
            )
    return [entry._replace(gone=gone[entry.id]) if gone.get(entry.id) else entry for entry in found]


def followed(store: Store, found: Sequence[Entry], cwd: str | None = None) -> list[Entry]:
    """The entries, with a further trigger for each path of a trigger that git has renamed. It is not stored."""
    by_project = defaultdict(list)
    for entry in found:
        if entry.scope.project and entry.triggers.on_path:
            by_project[entry.scope.project].append(entry)
    changed = {}
    for project, its in by_project.items():
        if not (root := _checkout(projects.places_here(store, project), cwd)):
            continue
        starts = {glob: _fixed_start(glob) for entry in its for glob in entry.triggers.on_path}
        missing = {path for path in starts.values() if path and not os.path.lexists(os.path.join(root, path))}
        moves = _moves(root, store.home, frozenset(missing), int(time.monotonic() // _MOVES_SECONDS))
        for entry in its if moves else ():
            globs = entry.triggers.on_path
            moved = [
                moves[starts[each]] + each[len(starts[each]) :] for each in globs if starts[each] in moves
            ]
            changed[entry.id] = entry._replace(triggers=entry.triggers._replace(on_path=(*globs, *moved)))
    return [changed.get(entry.id, entry) for entry in found]


def _fixed_start(glob: str) -> str:
    """The path before a glob's first wildcard; empty if that is no plain path."""
    path = _WILDCARD_ON.sub("", glob).rstrip("/")
    return path if _PATH.fullmatch(path) else ""


@lru_cache(20)
def _moves(root: str, home: str, paths: frozenset[str], period: int) -> dict[str, str]:
    """Where these paths went, as globs. The worker keeps the answer for a `period`, so no call waits for git."""
    removals = Checkout(root, home, time.monotonic() + IN_A_HOOK).removals(sorted(paths))
    return {path: glob_escape(each.moved_to) for path, each in removals.items() if each.moved_to}


def look_ahead(store: Store) -> None:
    """Has git answer for all entries now, so that hooks find the answers kept."""
    marked(store, entries.listed(store, None, limit=5000), seconds=AT_LEISURE)


def _checkout(places: Sequence[str], cwd: str | None) -> str | None:
    if cwd and identity.locate(cwd).path in places:
        return identity.checkout_of(cwd)
    return next((place for place in places if identity.checkout_of(place) == place), None)


def _named_paths(entry: Entry, places: Sequence[str]) -> Iterator[str]:
    """The words of an entry and its triggers that may be paths from the top of the repository."""
    text = entry.text
    for place in places:
        text = text.replace(f"{place}/", "./")
    for quoted, plain in [*((each, "") for each in entry.triggers.on_path), *_WORD.findall(text)]:
        word = quoted or plain
        if ("/" in word or "." in word or word.endswith("file")) and len(word) <= 200:
            word = _WILDCARD_ON.sub("", _LINE_NUMBER.sub("", word))
            path = word.removeprefix("./").rstrip("/")
            if ("/" in word or _FILE_NAME.search(word)) and _PATH.fullmatch(path):
                yield path
