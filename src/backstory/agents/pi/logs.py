"""Pi's session logs. Each is a tree, and the dialogue is the path from its last entry to the root."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Raw, Struct

from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import (
    COMPACTED,
    Checkpoint,
    Did,
    Event,
    Failed,
    Injected,
    Restated,
    Said,
    SessionInfo,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of

_BRANCH_LEFT = "An abandoned branch was summarised"
_SKILL = re.compile(r'<skill name="([^"\n]+)" location="[^"\n]+">\n.*?\n</skill>\s*', re.DOTALL)
_MAX_HEADER_BYTES = 1 << 16


class _Message(Struct, rename="camel", gc=False):
    role: str = ""
    content: Raw = Raw()  # for a tool's result, decoded only if it failed
    timestamp: float | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool | None = None


class _Entry(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    parent_id: str | None = None
    timestamp: str | float | None = None
    message: _Message | None = None
    content: Raw = Raw()
    name: str | None = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None  # the same in version 1


class _State(Struct):
    session: str = ""
    leaf: str | None = None
    reply: str = ""  # the key of the reply whose tool results are arriving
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
        yield from _message(entry.message, key, state, at)
    elif entry.type == "custom_message":
        yield Injected(session, text_of(loose(entry.content)), at)
    elif entry.type in ("compaction", "branch_summary"):
        yield Said(session, key, "marker", COMPACTED if entry.type == "compaction" else _BRANCH_LEFT, at)
    elif entry.type == "session_info":
        yield SessionInfo(session, title=entry.name)


def _key(entry: _Entry, state: _State) -> str:
    """The same in a fork's copy. An id alone is too short to be unique among all sessions."""
    if state.keyed_by_id is None:
        # Version 1 opens with a message and has no ids. Pi makes some up when it upgrades the file.
        state.keyed_by_id = bool(entry.id) and entry.type != "message"
    if state.keyed_by_id:
        return f"{entry.timestamp}/{entry.id}"
    message = entry.message or _Message(entry.type)
    return f"{entry.timestamp}/{message.role}/{message.timestamp}"


def _message(message: _Message, key: str, state: _State, at: int | None) -> Iterator[Event]:
    session = state.session
    if message.role == "toolResult":
        if message.is_error:
            yield Failed(session, f"{state.reply}/{message.tool_call_id}", text_of(loose(message.content)))
        elif is_own_tool(message.tool_name):
            yield Injected(session, text_of(loose(message.content)), at)
    elif message.role in ("custom", "hookMessage"):
        yield Injected(session, text_of(loose(message.content)), at)
    elif message.role == "user":
        yield Said(session, key, "user", _typed(text_of(loose(message.content))), at)
    elif message.role == "assistant":
        state.reply, content = key, loose(message.content)
        if text := text_of(content):
            yield Said(session, key, "assistant", text, at)
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "toolCall":
                yield did(session, f"{key}/{block['id']}", str(block["name"]), block.get("arguments"), at)


def _typed(text: str) -> str:
    """Pi logs a skill's whole text in place of the command."""
    return f"/skill:{skill[1]} {text[skill.end() :]}" if (skill := _SKILL.match(text)) else text


def _origin(named: str | None, path: str) -> str | None:
    """An old file's name can hold another id than its header, so the header comes first."""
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
    """An append reads only what is new. Only a new branch has the whole tree read."""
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
