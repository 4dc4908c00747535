"""One Hermes session's messages, and which of them merely repeat earlier ones."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import apsw

from backstory.agents.hermes import words
from backstory.agents.kit.database import selection
from backstory.agents.kit.jsonl import text_of

_PARTS = b"\0json:"
_MAX_HEAD = 100  # Hermes keeps three by default


class Call(NamedTuple):
    id: str
    tool: str
    arguments: Any


class Message(NamedTuple):
    row: int
    role: str  # "user", "assistant", "summary" or "unreadable"
    text: str
    calls: tuple[Call, ...]
    time: Any
    undone: bool
    summary: str = ""

    @property
    def gist(self) -> tuple[object, ...]:
        """What a copy has in common with its original. Compaction shortens a call's arguments."""
        return self.role, self.text, *(call.id for call in self.calls)


def content(value: bytes | None) -> str:
    if value and value.startswith(_PARTS):
        return text_of(json.loads(value[len(_PARTS) :].decode("utf-8", "replace")))
    return (value or b"").decode("utf-8", "replace")


def of_session(db: apsw.Connection, session: str) -> list[Message]:
    """A session's user and assistant messages. A user message has been through `words.first_pass`."""
    sql = f"""SELECT id, role, CAST(content AS BLOB), CAST(tool_calls AS BLOB),
                     {selection(db, "messages", "timestamp", "active", "compacted")}
              FROM messages WHERE id IN (SELECT id FROM messages WHERE session_id = ?)
                AND role IN ('user', 'assistant') ORDER BY id"""
    found = []
    for row, role, value, tool_calls, time, active, compacted in db.execute(sql, (session,)):
        undone = active == 0 and not compacted
        try:
            text, calls = content(value), _calls(tool_calls)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            found.append(Message(row, "unreadable", "", (), time, undone))
            continue
        if parts := words.split_summary(text):
            summary, text = parts
            found.append(Message(row, "summary", "", (), time, undone, summary))
        if (text := words.first_pass(text) if role == "user" else text.strip()) or calls:
            found.append(Message(row, role, text, calls, time, undone))
    return found


def _calls(value: bytes | None) -> tuple[Call, ...]:
    calls = []
    for call in json.loads(value.decode("utf-8", "replace")) or () if value else ():
        function = call.get("function", call)
        arguments = function.get("arguments")
        try:
            arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
        except ValueError:
            arguments = None  # cut off; a fragment could hold a file's content
        calls.append(Call(str(call.get("id") or ""), str(function["name"]), arguments))
    return tuple(calls)


def copied_by_compaction(messages: Sequence[Message]) -> set[int]:
    """The places of the copies. Compaction writes the context's first and last messages again, around a summary."""
    live = [
        place for place, message in enumerate(messages) if not message.undone or message.role == "summary"
    ]
    # A copy that was undone later is still a copy, so a second pass takes undone messages in.
    return _copies(messages, live) | _copies(messages, range(len(messages)))


def _copies(messages: Sequence[Message], places: Sequence[int]) -> set[int]:
    gists = [messages[place].gist for place in places]
    copies: set[int] = set()
    start = 0
    for at, gist in enumerate(gists):
        if gist[0] != "summary":
            continue
        sizes = range(min((at - start) // 2, _MAX_HEAD), 0, -1)
        head = next((size for size in sizes if gists[at - size : at] == gists[start : start + size]), 0)
        tail = _overlap(gists[start : at - head], gists[at + 1 : at + 1 + at - start])
        copies.update(places[at - head : at], places[at + 1 : at + 1 + tail])
        start = at - head
    return copies


def _overlap(before: Sequence[object], after: Sequence[object]) -> int:
    """How many messages at the start of `after` come from `before`."""
    known = set(before)
    run = next((size for size, gist in enumerate(after) if gist not in known), len(after))
    # The copies end with the last message. Past it, the user may be saying "continue" once more.
    ends = [size for size in range(min(run, len(before)), 0, -1) if after[size - 1] == before[-1]]
    return next((size for size in ends if after[:size] == before[-size:]), ends[0] if ends else run)


def copied_by_branching(origin: Sequence[Message], branch: Sequence[Message]) -> int:
    """How many messages a branch begins with that are its origin's."""
    remaining = (message.gist for message in origin)
    return next((place for place, message in enumerate(branch) if message.gist not in remaining), len(branch))
