"""Pi's session logs. Each is a tree, and the dialogue is the path from its last entry to the root."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Raw, Struct

from backstory.agents.kit import turns
from backstory.agents.kit.events import (
    Checkpoint,
    Did,
    Event,
    Injected,
    Restated,
    Said,
    SessionInfo,
    Unknown,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.agents.pi import messages
from backstory.agents.pi.messages import Message

_BRANCH_LEFT = "An abandoned branch was summarised"
_BRANCH_LEAD = re.compile(
    r"\AThe user explored a different conversation branch.*\nSummary of that exploration:"
)
_IGNORED = ("model_change", "thinking_level_change", "custom", "label", "usage", "context_edit")
_MAX_HEADER_BYTES = 1 << 16


class _Entry(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    parent_id: str | None = None
    timestamp: str | float | None = None
    message: Message | None = None
    content: Raw = Raw()
    summary: str | None = None
    name: str | None = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None  # the same in version 1


class _State(Struct):
    session: str = ""
    leaf: str | None = None
    awaited: messages.Awaited = []
    keyed_by_id: bool | None = None


def _handle(entry: _Entry, state: _State, path: str) -> Iterator[Event]:
    at = millis(entry.timestamp)
    if entry.type == "session":
        state.session, state.leaf, state.keyed_by_id = entry.id, None, None
        origin = _origin(entry.parent_session or entry.branched_from, path)
        yield SessionInfo(entry.id, cwd=entry.cwd, kind="unknown", forked_from=origin, at=at)
        return
    if not (session := state.session):
        raise ValueError("the log has no header")
    if entry.id:
        if entry.parent_id != state.leaf:
            yield Restated(session, frozenset())  # `read` works out what stands
        state.leaf = entry.id
    key = _key(entry, state)
    if entry.type == "message" and entry.message:
        yield from messages.events(session, key, entry.message, state.awaited, at)
    elif entry.type == "custom_message":
        yield Injected(session, text_of(loose(entry.content)), at)
    elif entry.type == "compaction":
        yield from turns.compaction(session, key, entry.summary, at)
    elif entry.type == "branch_summary":
        yield Said(session, key, "marker", _BRANCH_LEFT, at)
        yield turns.summary(session, key, _BRANCH_LEAD.sub("", entry.summary or ""), at)
    elif entry.type == "session_info":
        yield SessionInfo(session, title=entry.name)
    elif entry.type not in _IGNORED:
        yield Unknown(entry.type)


def _key(entry: _Entry, state: _State) -> str:
    """The entry's key, which a fork's copy shares. Its id alone is too short to be unique among all sessions."""
    if state.keyed_by_id is None:
        # Version 1 opens with a message and has no ids. Pi makes some up when it upgrades the file.
        state.keyed_by_id = bool(entry.id) and entry.type != "message"
    if state.keyed_by_id:
        return f"{entry.timestamp}/{entry.id}"
    message = entry.message or Message(entry.type)
    return f"{entry.timestamp}/{message.role}/{message.timestamp}"


def _origin(named: str | None, path: str) -> str | None:
    """The id of a fork's origin, from that file's header. An old file's name can hold another id."""
    if not named:
        return None
    name = re.split(r"[\\/]", named)[-1]
    for candidate in filter(os.path.isfile, (named, os.path.join(os.path.dirname(path), name))):
        with suppress(OSError, ValueError, LookupError, TypeError), open(candidate, "rb") as file:
            return str(json.loads(file.readline(_MAX_HEADER_BYTES))["id"])
    return name.removesuffix(".jsonl").partition("_")[2] or None


def _standing(path: str) -> dict[str, frozenset[str]]:
    """The keys on the path from each session's last entry to its root."""
    trees: dict[str, dict[str, tuple[str | None, list[str]]]] = {}

    def note(entry: _Entry, state: _State, path: str) -> tuple[()]:
        keys: list[str] = []
        if entry.type != "session" and entry.id:
            tree = trees.setdefault(state.session, {})
            # Past a damaged line, the path goes on with the line before it.
            known = entry.parent_id is None or entry.parent_id in tree
            tree.setdefault(entry.id, (entry.parent_id if known else state.leaf, keys))
        keys += [event.key for event in _handle(entry, state, path) if isinstance(event, Said | Did)]
        return ()

    for _ in Format(_Entry, _State, note).read(path, None):
        pass
    return {session: frozenset(_path(tree)) for session, tree in trees.items()}


def _path(tree: dict[str, tuple[str | None, list[str]]]) -> Iterator[str]:
    entry: str | None = next(reversed(tree))
    while entry in tree:
        entry, keys = tree.pop(entry)
        yield from keys


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    """Reads the new entries and, if they begin a branch, the whole tree to learn which turns stand."""
    branched: set[str] = set()
    standing: dict[str, frozenset[str]] = {}
    size = None
    for event in Format(_Entry, _State, _handle).read(path, cursor):
        if isinstance(event, Restated):
            branched.add(event.session)
            continue
        if branched and isinstance(event, Checkpoint):
            if size != (size := os.path.getsize(path)):
                standing = _standing(path)
            yield from (Restated(session, standing[session]) for session in branched & standing.keys())
        yield event
