"""Gemini's session logs: one JSON object up to 0.30, and later JSON Lines.

The lines also record edits to the model's context. Those are not replayed, as they remove real turns.
"""

import os
import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Raw, Struct, field

from backstory.agents.gemini import TYPED_PROMPTS, folders, messages
from backstory.agents.gemini.hooks import ACKNOWLEDGEMENT
from backstory.agents.gemini.messages import Message, text_of
from backstory.agents.kit import turns, whole
from backstory.agents.kit.events import (
    BadRecord,
    Checkpoint,
    Did,
    Disowned,
    Event,
    Rewound,
    Said,
    SessionInfo,
    Unknown,
    millis,
)
from backstory.agents.kit.jsonl import Format
from backstory.errors import InvalidInputError

# What Gemini makes up to keep the context well formed has a digest for its id, not a UUID.
_MADE_UP = re.compile(r"[0-9a-f]{32}")
# The built-in commands that take the user's own text and never reach a session's log.
_COMMAND = re.compile(r"/(?:memory add|bug|(?:chat|resume) save)\s+\S")
_SNAPSHOT_TAGS = re.compile(r"</?state_snapshot>")


class _Metadata(Struct, rename="camel", gc=False):
    session_id: str | None = None
    summary: str | None = None
    messages: list[Raw] = []


class _Record(Message, rename="camel"):
    """A header, a message or an operation."""

    session_id: str = ""
    start_time: str | None = None
    kind: str | None = None
    summary: str | None = None
    messages: tuple[Raw, ...] = ()
    changed: _Metadata | None = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    patch: Raw = field(default=Raw(), name="$patch")


class _State(Struct):
    session: str = ""
    subagent: bool = False
    keys: dict[str, list[str]] = {}  # of each standing message's turn and actions, in order
    reopened: bool = False  # nothing was said since a resume or a compaction began
    copying: bool = False  # the messages that a compaction kept are being written again, under new ids


class _Typed(Struct, rename="camel", gc=False):
    session_id: str = ""
    message: str = ""
    timestamp: str | None = None


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    if path.endswith(".jsonl"):
        return _LINES.read(path, cursor)
    return _typed_prompts(path, cursor) if os.path.basename(path) == TYPED_PROMPTS else _object(path, cursor)


def _typed_prompts(path: str, cursor: bytes | None) -> Iterator[Event]:
    """Reads logs.json: the only sign that a session was interactive, and the only record of its commands."""
    prompts = whole.load(path, list[_Typed]) if os.path.getsize(path) else []
    count, last = msgspec.json.decode(cursor) if cursor else (0, "")
    start = count if 0 < count <= len(prompts) and prompts[count - 1].session_id == last else 0
    for session in dict.fromkeys(each.session_id for each in prompts[start:] if each.session_id):
        yield SessionInfo(session, kind="interactive")
    for each in prompts[start:]:
        if each.session_id and _COMMAND.match(each.message):
            key, at = f"{each.session_id}/typed/{each.timestamp}", millis(each.timestamp)
            yield SessionInfo(each.session_id, cwd=folders.directory(os.path.dirname(path)))
            yield Said(each.session_id, key, "user", each.message, at, "command")
    yield Checkpoint(msgspec.json.encode([len(prompts), prompts[-1].session_id if prompts else ""]), True)


def _object(path: str, cursor: bytes | None) -> Iterator[Event]:
    record, state = whole.load(path, _Record), _State()
    if not record.session_id:
        raise InvalidInputError("it names no session")
    yield from _header(record, state, path)
    intact = True
    for raw in record.messages:
        try:
            yield from tuple(_message(whole.decode(raw, Message), state))
        except (InvalidInputError, ValueError, AttributeError):
            intact = False
            yield BadRecord("a record has an unexpected shape")
    # Here a rewind removes messages from the file.
    earlier = msgspec.json.decode(cursor, type=_State) if cursor else state
    if intact and earlier.session == state.session:
        yield from _take_back(earlier, [each for each in earlier.keys if each not in state.keys])
    yield Checkpoint(msgspec.json.encode(state), restarted=True)


def _line(record: _Record, state: _State, path: str) -> Iterable[Event]:
    if record.id:
        return _message(record, state) if state.session else (BadRecord("a message comes before the header"),)
    state.copying = False
    if record.session_id:
        return _header(record, state, path)
    if record.rewind_to in state.keys:
        order = list(state.keys)
        return _take_back(state, order[order.index(record.rewind_to) :])
    if record.changed:
        return _changed(record.changed, state) if state.session else ()
    return () if record.rewind_to or record.patch else (Unknown("operation"),)


def _header(record: _Record, state: _State, path: str) -> Iterator[Event]:
    if record.session_id != state.session:
        state.session, state.keys, state.subagent = record.session_id, {}, record.kind == "subagent"
    chats, parent = os.path.dirname(path), None
    if os.path.basename(chats) != "chats":
        chats, parent = os.path.split(chats)
        state.subagent = True
    yield SessionInfo(
        state.session,
        cwd=folders.directory(os.path.dirname(chats)),
        kind="subagent" if state.subagent else None,
        title=None if state.subagent else record.summary,
        parent=parent,
        at=millis(record.start_time),
    )


def _take_back(state: _State, ids: list[str]) -> list[Event]:
    # One by one, as the message that a rewind names may have left no turn.
    return [Rewound(state.session, key, key) for each in ids for key in state.keys.pop(each)]


def _changed(metadata: _Metadata, state: _State) -> Iterator[Event]:
    state.reopened |= bool(metadata.session_id)
    if metadata.summary and not state.subagent:  # a sub-agent's summary is its whole answer
        yield SessionInfo(state.session, title=metadata.summary)
    # 0.61 writes the whole context here, at the start and after a compaction.
    previous = ""
    for message in (msgspec.json.decode(raw, type=Message) for raw in metadata.messages):
        text = text_of(message.content)
        if text.startswith("<session_context>"):
            yield SessionInfo(state.session, cwd=folders.named_in(text))
        elif message.id not in state.keys and _is_acknowledgement(message, text):
            yield from _compaction(message, previous, state)
        state.keys.setdefault(message.id, [])
        previous = text


def _is_acknowledgement(message: Message, text: str) -> bool:
    return text == ACKNOWLEDGEMENT and isinstance(message.content, list)


def _compaction(message: Message, summary: str, state: _State) -> list[Said]:
    """The marker and the summary, which is the snapshot without the model's scratchpad before it."""
    text = _SNAPSHOT_TAGS.split(summary)[-2] if "</state_snapshot>" in summary else summary
    found = list(turns.compaction(state.session, message.id, text, millis(message.timestamp)))
    state.keys[message.id] = [each.key for each in found]
    return found


def _message(message: Message, state: _State) -> Iterator[Event]:
    text = text_of(message.content)
    if _MADE_UP.fullmatch(message.id):
        if text.startswith("<session_context>"):
            yield SessionInfo(state.session, cwd=folders.named_in(text))
        return
    if state.copying:
        state.keys.setdefault(message.id, [])
    elif message.type == "user" and state.reopened and _is_summary(message, text):
        state.copying, state.reopened = True, False
        yield from _compaction(message, text, state)
    elif _is_acknowledgement(message, text):  # the summary before it was not in the usual form
        state.copying = True
        last = list(state.keys)[-1:]
        yield from (Disowned(state.session, each) for each in last)
        yield from _take_back(state, last)
        yield from _compaction(message, "", state)
    else:
        state.reopened = False
        keys = state.keys.setdefault(message.id, [])
        for event in messages.events(state.session, message):
            if isinstance(event, Said | Did) and event.key not in keys:
                keys.append(event.key)
            yield event


def _is_summary(message: Message, text: str) -> bool:
    return (
        text.lstrip().startswith(("<", "`")) and "</state_snapshot>" in text and not message.display_content
    )


_LINES = Format(_Record, _State, _line)
