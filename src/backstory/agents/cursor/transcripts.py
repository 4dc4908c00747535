"""Cursor's transcripts: JSON Lines, or plain text in early 2026. They have no ids, results or directory."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from backstory.agents.cursor import (
    DATABASE,
    TRANSCRIPTS,
    editor,
    editor_roots,
    places,
    plain_text,
    tools,
    words,
)
from backstory.agents.kit import turns
from backstory.agents.kit.events import Checkpoint, Event, Injected, SessionInfo, Unknown, millis
from backstory.agents.kit.jsonl import Format
from backstory.errors import InvalidInputError

_IN_EDITOR = b"editor"  # the cursor of a transcript that is left to the database
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = re.compile(
    r"<timestamp>\w+, (\w{3})\w* (\d\d?), (\d{4}),? (?:at )?(\d\d?):(\d\d)\s?([AP]M)?"
    r" \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_IGNORED = ("turn_ended", "user", "assistant", "system", "tool", "")
_LEADING_TAG = re.compile(r"\s*<(\w+)[ >]")


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    name: str = ""
    input: Any = None


class _Message(Struct, gc=False):
    content: str | list[_Block] | None = None


class _Record(Struct, gc=False):
    role: str | None = None
    message: _Message | None = None
    type: str | None = None


class _State(Struct):
    at: int | None = None  # of the last prompt
    steps: int = 0  # since that time


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    chat = os.path.splitext(os.path.basename(path))[0]
    yield _info(path, chat)
    if cursor == _IN_EDITOR or _is_in_editor(chat):
        yield Checkpoint(_IN_EDITOR, restarted=True)
        return
    if path.endswith(".jsonl"):
        yield from _FORMAT.read(path, cursor)
        return
    state = _State()
    for role, text, tool, arguments in plain_text.parts(path):
        block = _Block("tool_use", name=tool, input=arguments) if tool else _Block("text", text)
        yield from _handle(_Record(role, _Message([block])), state, path)
    yield Checkpoint(b"", restarted=True)


def _is_in_editor(chat: str) -> bool:
    """Whether the editor's database has this chat too. Its copy says more, and is the one kept."""
    for folder in editor_roots(os.environ):
        try:
            if editor.holds(os.path.join(folder, "globalStorage", DATABASE), chat):
                return True
        except (OSError, InvalidInputError):
            continue  # once it can be read, the database's copy replaces this one
    return False


def _info(path: str, chat: str) -> SessionInfo:
    project, _, inner = path.rpartition(f"{os.sep}{TRANSCRIPTS}{os.sep}")
    folders = inner.split(os.sep)[:-1]
    parent = folders[0] if folders[1:] == ["subagents"] else None
    return SessionInfo(
        chat, places.of_transcript(project, parent or chat), "subagent" if parent else None, parent=parent
    )


def _handle(record: _Record, state: _State, path: str) -> Iterator[Event]:
    if record.role not in ("user", "assistant") or not record.message:
        if (kind := record.type or record.role or "") not in _IGNORED:
            yield Unknown(kind)
        return
    chat = os.path.splitext(os.path.basename(path))[0]
    content = record.message.content or ""
    blocks = [_Block("text", content)] if isinstance(content, str) else content
    text = "\n".join(block.text for block in blocks if block.type == "text")

    def key() -> str:
        # With the time in it, a transcript that Cursor writes anew does not overwrite the turns it had.
        state.steps += 1
        return f"{chat}/{state.at}/{record.role}/{state.steps}"

    if record.role == "user":
        if (at := _time(text)) and at > (state.at or 0):
            state.at, state.steps = at, 0
        yield Injected(chat, text, state.at)
        if typed := _typed(text):
            yield words.prompt(chat, key(), typed, state.at)
        return
    if text := text.strip().removesuffix("[REDACTED]").strip():
        yield turns.reply(chat, key(), text, state.at)
    for block in blocks:
        if block.type == "tool_use":
            yield (call := tools.action(chat, key(), block.name, block.input, state.at))
            yield from tools.plan(call, block.input)


def _typed(text: str) -> str:
    _, opened, rest = text.partition("<user_query>")
    if opened:
        return rest.rsplit("</user_query>", 1)[0].strip()
    # Without a query, context in tags may still stand before the words, or alone.
    start = 0
    while (tag := _LEADING_TAG.match(text, start)) and (tag[1] == "timestamp" or "_" in tag[1]):
        if (end := text.find(f"</{tag[1]}>", start)) < 0:
            break
        start = end + len(f"</{tag[1]}>")
    return text[start:].strip()


def _time(text: str) -> int | None:
    """The time in a prompt's timestamp tag. `strptime` would take its month names from the locale."""
    if not (match := _TIME.search(text.partition("<user_query>")[0])):
        return None
    month, day, year, hour, minute, half, sign, hours, minutes = match.groups()
    hour = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    try:
        local = datetime(int(year), _MONTHS.index(month.lower()) + 1, int(day), hour, int(minute), tzinfo=UTC)
    except ValueError:
        return None
    ahead = (int(hours or 0) * 60 + int(minutes or 0)) * (-60 if sign == "-" else 60)
    return millis(local.timestamp() - ahead)


_FORMAT = Format(_Record, _State, _handle)
