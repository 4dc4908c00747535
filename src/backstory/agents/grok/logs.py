"""Grok's updates.jsonl: every update that it sent to its user interface."""

import os
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct, field

from backstory.agents.grok import HISTORY, history
from backstory.agents.grok.summary import session_info
from backstory.agents.grok.tools import action
from backstory.agents.kit.actions import is_own_tool
from backstory.agents.kit.events import (
    COMPACTED,
    Checkpoint,
    Event,
    Failed,
    Injected,
    Restated,
    Rewound,
    Said,
    SessionInfo,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of

_ROLES: dict[str, Literal["user", "assistant"]] = {
    "user_message_chunk": "user",
    "agent_message_chunk": "assistant",
}


class _Tool(Struct, gc=False):
    name: str = ""


class _Meta(Struct, rename="camel", gc=False):
    event_id: str | int | None = None
    prompt_id: str | None = None
    agent_timestamp_ms: float | None = None
    prompt_index: int | None = None
    hide_from_scrollback: bool | None = None
    host_turn: bool | None = None
    interjection: Any = None
    tool: _Tool | None = field(default=None, name="x.ai/tool")


class _Update(Struct, rename="camel", gc=False):
    session_update: str = ""
    content: Raw = Raw()
    tool_call_id: str | None = None
    title: str | None = None
    status: str | None = None
    raw_input: Raw = Raw()
    raw_output: Raw = Raw()
    target: int | None = field(default=None, name="target_prompt_index")
    child: str | None = field(default=None, name="child_session_id")
    meta: _Meta | None = field(default=None, name="_meta")


class _Params(Struct, gc=False):
    update: _Update | None = None
    meta: _Meta | None = field(default=None, name="_meta")


class _Record(_Params):
    """Early builds wrote the parameters without an envelope."""

    timestamp: float | str | None = None
    params: _Params | None = None


class _Outcome(Struct, gc=False):
    exit_code: int | None = None
    output_for_prompt: str | None = None


class _State(Struct):
    count: int = 0  # of turns and actions, for lines without an id
    prompt: int = -1
    keys: list[tuple[int, str]] = []  # those that stand, each with its prompt's index
    calls: dict[str, tuple[str, str]] = {}  # the key and tool of each call under way


_NO_META = _Meta()


class _Reader:
    """Holds the message whose chunks are being joined, as its text must stay out of the cursor."""

    def __init__(self, session: str) -> None:
        self.session = session
        self.state = _State()
        self.open: Said | None = None
        self._chunks: list[str] = []
        self._run: object = None

    def close(self) -> Iterator[Event]:
        if said := self.open:
            text = "".join(self._chunks)
            yield said._replace(text=history.typed_words(text) if said.role == "user" else text)
        self.open, self._chunks, self._run = None, [], None

    def handle(self, record: _Record, state: _State, path: str) -> Iterator[Event]:
        self.state = state
        params = record.params or record
        if not (update := params.update):
            return
        kind, ids = update.session_update, params.meta or _NO_META
        at = millis(ids.agent_timestamp_ms or record.timestamp)
        if kind in _ROLES:
            yield from self._chunk(update, ids, at)
            return
        yield from self.close()
        if kind in ("tool_call", "tool_call_update"):
            yield from self._tool(update, ids, at)
        elif kind == "compaction_checkpoint":
            yield Said(self.session, self._key(ids, at), "marker", COMPACTED, at)
        elif kind == "subagent_spawned" and update.child:
            yield SessionInfo(update.child, kind="subagent", parent=self.session)
        elif kind == "rewind_marker" and update.target is not None:
            while state.keys and state.keys[-1][0] >= update.target:
                key = state.keys.pop()[1]
                yield Rewound(self.session, key, key)
            state.prompt = min(state.prompt, update.target - 1)

    def _key(self, ids: _Meta, at: int | None) -> str:
        self.state.count += 1
        # A fork's copy keeps the id and the time. The time also parts ids that a resume counts again.
        key = f"{ids.event_id}@{at}" if ids.event_id else f"{self.session}/{self.state.count}@{at}"
        self.state.keys.append((self.state.prompt, key))
        return key

    def _chunk(self, update: _Update, ids: _Meta, at: int | None) -> Iterator[Event]:
        role, flags = _ROLES[update.session_update], update.meta or _NO_META
        text = _shown(loose(update.content))
        hidden = bool(flags.hide_from_scrollback or flags.host_turn)
        run = (role, hidden, ids.prompt_id, flags.prompt_index, flags.interjection and (ids.event_id, at))
        if run != self._run:
            yield from self.close()
            self._run = run
            if role == "user" and flags.prompt_index is not None:
                self.state.prompt = flags.prompt_index
            elif role == "user" and not hidden and not flags.interjection:
                self.state.prompt += 1
            if not hidden:
                self.open = Said(self.session, self._key(ids, at), role, "", at)
        if self.open:
            self._chunks.append(text)

    def _tool(self, update: _Update, ids: _Meta, at: int | None) -> Iterator[Event]:
        calls, call = self.state.calls, update.tool_call_id or ""
        if update.session_update == "tool_call":
            named = update.meta.tool.name if update.meta and update.meta.tool else ""
            calls[call] = self._key(ids, at), named or update.title or "tool"
        if call not in calls:
            return
        key, tool = calls[call]
        if update.session_update == "tool_call" or loose(update.raw_input):
            yield (made := action(self.session, key, tool, loose(update.raw_input), at))
            calls[call] = key, (tool := made.tool)
        if update.status in ("completed", "failed"):
            del calls[call]
            yield from _outcome(self.session, key, tool, update, at)


def _shown(content: Any) -> str:
    """Where a skill was expanded, a block also has what was typed."""
    blocks = (
        each for each in (content if isinstance(content, list) else [content]) if isinstance(each, dict)
    )
    return text_of([(each.get("_meta") or {}).get("displayText") or each for each in blocks])


def _outcome(session: str, key: str, tool: str, update: _Update, at: int | None) -> Iterator[Event]:
    try:
        outcome = msgspec.json.decode(update.raw_output, type=_Outcome)
    except ValueError:  # each tool has an output of its own shape
        outcome = _Outcome()
    if update.status == "failed" or outcome.exit_code:
        shown = text_of(
            [each.get("content") for each in loose(update.content) or () if isinstance(each, dict)]
        )
        yield Failed(session, key, shown or outcome.output_for_prompt or text_of(loose(update.raw_output)))
    elif is_own_tool(tool):
        yield Injected(
            session, (bytes(update.raw_output) + bytes(update.content)).decode("utf-8", "replace"), at
        )


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    yield (info := session_info(os.path.dirname(path)))
    if os.path.basename(path) == HISTORY:
        yield from history.read(path)
        return
    reader, safe, from_top, unreported = _Reader(info.session), cursor or b"", False, False
    for event in Format(_Record, _State, reader.handle).read(path, cursor):
        if not isinstance(event, Checkpoint):
            yield event
            continue
        from_top, unreported = from_top or event.restarted, unreported or event.restarted
        # A message that more chunks may follow is read again from its start.
        if not reader.open:
            yield Checkpoint(safe := event.cursor, unreported)
            unreported = False
    yield from reader.close()
    if from_top and cursor is not None and reader.state.keys:  # a rewind can also cut the file
        yield Restated(info.session, frozenset(key for _, key in reader.state.keys))
    yield Checkpoint(safe, unreported)
