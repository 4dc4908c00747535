"""The entries whose triggers match a tool call, and the refusal of a call that one of them holds."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from backstory.memory import stale, switches
from backstory.model import Entry, ToolCall, Triggers
from backstory.recall import render
from backstory.recall.action import subjects
from backstory.recall.action.subjects import Subjects
from backstory.recall.ask import Ask, Handover
from backstory.recall.render import Line
from backstory.store import recalls
from backstory.store.database import Store, new_id
from backstory.store.memory import entries

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

_ENTRY_CHARS = 400
_HOLD_BUDGET = 800
_HOLD_HEADING = (
    "This call was not run: the user asked that you read this first. "
    "If the call is still right, make it again; it is held only once."
)
_NO_QUOTES = str.maketrans("", "", "'\"")


def groups(ask: Ask, call: ToolCall, meaning: "Meaning | None") -> list[Sequence[Line]]:
    waiting = [entry for entry in entries.with_triggers(ask.store, ask.here) if entry.id not in ask.held]
    return [[line] for line in lines(ask, _matching(ask, call, waiting))]


def patterns(store: Store) -> Iterator[str]:
    for entry in stale.followed(store, entries.all_with_triggers(store)):
        yield from (each.translate(_NO_QUOTES) for each in entry.triggers.patterns)


def hold(ask: Ask, call: ToolCall) -> Handover | None:
    """The reason to refuse a call, if it is the session's first that an entry with a hold matches."""
    holding = [entry for entry in entries.with_triggers(ask.store, ask.here) if entry.triggers.hold]
    if not (matched := _matching(ask, call, holding)) or switches.is_paused(ask.store, ask.here.project):
        return None
    used = recalls.holds_used(ask.store, ask.agent or "", ask.session or "")
    due = lines(ask, [entry for entry in matched if entry.id not in used])
    kept = render.fitting(due, render.room(_HOLD_HEADING, _HOLD_BUDGET))
    return render.block(new_id("rcl"), "hold", _HOLD_HEADING, kept, _HOLD_BUDGET) if kept else None


def lines(ask: Ask, found: Sequence[Entry]) -> list[Line]:
    return render.entry_lines(ask, found, _ENTRY_CHARS)


def _matching(ask: Ask, call: ToolCall, candidates: Sequence[Entry]) -> list[Entry]:
    if not candidates:
        return []
    about = subjects.of_call(call, ask.cwd)
    moved = stale.followed(ask.store, candidates, ask.cwd) if about.paths else candidates
    return [entry for entry, now in zip(candidates, moved, strict=True) if matches(now.triggers, about)]


def matches(triggers: Triggers, about: Subjects) -> bool:
    """A command pattern may be followed by further arguments. A path pattern reads as in .gitignore."""
    globs = [each.translate(_NO_QUOTES) for each in triggers.on_command]
    globs += [f"{each} *" for each in globs if not each.endswith("*")]
    commands = [command.translate(_NO_QUOTES) for command in about.commands]
    return any(fnmatchcase(command, glob) for glob in globs for command in commands) or any(
        _covers(glob, path.split("/")) for glob in triggers.on_path for path in about.paths
    )


def _covers(glob: str, names: Sequence[str]) -> bool:
    """Whether a glob matches the path with these names, or a folder above it."""
    parts = list(filter(None, glob.split("/")))
    reached: Iterable[int] = [0]  # how many names the parts so far can have matched
    for part in parts if len(parts) > 1 else ["**", *parts]:
        if part == "**":
            reached = range(min(reached, default=len(names) + 1), len(names) + 1)
        else:
            reached = [at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)]
    return bool(reached)
