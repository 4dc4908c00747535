"""Copilot's session logs: a stream of events, and before that one JSON object with a timeline."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Raw, Struct

from backstory.agents.copilot import EVENTS
from backstory.agents.kit import whole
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
from backstory.errors import InvalidInputError
from backstory.model import SessionKind
from backstory.text.fence import fence, recall_ids

_SHELLS = ("bash", "powershell", "local_shell", "read_bash", "read_powershell")
_FAILED_COMMAND = re.compile(rb"(?:completed|exited) with exit code -?[1-9]\d*>")
_FORKED = re.compile(r'Forked from ".*?" \(([0-9a-f-]{36})\) as "', re.DOTALL)


class _Data(Struct, rename="camel", gc=False):
    """Event types use one name for different things, so most fields are decoded late."""

    session_id: str | None = None
    context: Raw = Raw()
    content: Raw = Raw()
    source: Raw = Raw()
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None
    tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Raw = Raw()
    success: bool | None = None
    result: Raw = Raw()
    error: Raw = Raw()
    output: Raw = Raw()
    summary: Raw = Raw()
    hook_type: str | None = None
    message: Raw = Raw()
    info_type: str | None = None


class _Record(Struct, rename="camel", gc=False):
    type: str = ""
    id: str = ""
    timestamp: str | int | None = None
    agent_id: str | None = None
    data: _Data | None = None


class _State(Struct):
    session: str = ""
    cwd: str | None = None
    kind: SessionKind = "unknown"
    subagents: set[str] = set()
    calls: dict[str, tuple[str, str]] = {}  # the key and tool of each call under way
    waiting: dict[str, list[str]] = {}  # by session: the recalls of a prompt that is not logged yet


class _Item(Struct, gc=False):
    type: str = ""
    text: str | None = None
    timestamp: str | int | None = None


class _History(Struct, rename="camel"):
    session_id: str
    start_time: str | int | None = None
    timeline: list[_Item] = []


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    return _history(path) if path.endswith(".json") else _events(path, cursor)


def _history(path: str) -> Iterator[Event]:
    history = whole.load(path, _History)
    session = history.session_id
    yield SessionInfo(session, at=millis(history.start_time))
    for number, item in enumerate(history.timeline):
        if item.text and item.type in ("user", "copilot"):
            key, at = f"{session}/{number}/{item.timestamp}", millis(item.timestamp)
            yield Said(session, key, "user" if item.type == "user" else "assistant", item.text, at)
    yield Checkpoint(b"", restarted=True)


def _events(path: str, cursor: bytes | None) -> Iterator[Event]:
    """A rewind cuts events out of the file, so what is left of it is all that stands."""
    keys, rewound, from_top, last = set(), None, False, Checkpoint(b"")
    for event in _FORMAT.read(path, cursor):
        if isinstance(event, Restated):
            rewound = event.session
            continue
        if isinstance(event, Said | Did):
            keys.add(event.key)
        elif isinstance(event, Checkpoint):
            from_top, last = from_top or event.restarted, event
        yield event
    if rewound and from_top:
        yield Restated(rewound, frozenset(keys))
    if os.path.basename(path) == EVENTS:
        yield from _workspace(os.path.join(os.path.dirname(path), "workspace.yaml"))
    yield Checkpoint(last.cursor)


def _workspace(path: str) -> Iterator[Event]:
    """A session's name is in no event."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    from backstory.agents.kit.notes import read_text

    with suppress(OSError, InvalidInputError, YAMLError, RecursionError):
        fields = YAML(typ="base").load(read_text(path))
        facts = {k: v for k, v in fields.items() if isinstance(v, str)} if isinstance(fields, dict) else {}
        if session := facts.get("id"):
            yield SessionInfo(session, cwd=facts.get("cwd"), title=facts.get("name") or facts.get("summary"))


def _handle(record: _Record, state: _State, path: str) -> Iterator[Event]:
    if not (data := record.data):
        return
    at = millis(record.timestamp)
    if record.type == "session.start" and data.session_id:
        state.session, state.kind = data.session_id, "unknown"
    state.session = state.session or _named_by(path)  # where the first line is damaged
    session = record.agent_id or data.parent_tool_call_id or state.session
    if session != state.session and session not in state.subagents:
        state.subagents.add(session)
        yield SessionInfo(session, cwd=state.cwd, kind="subagent", parent=state.session, at=at)
    if record.type.startswith("tool."):
        yield from _tool(record, data, session, state, at)
    elif record.type in ("session.start", "session.resume", "system.message") and session == state.session:
        yield from _facts(data, state, at)
    elif record.type == "hook.end" and data.output:
        output = bytes(data.output).decode("utf-8", "replace")
        if data.hook_type != "userPromptSubmitted":
            yield Injected(session, output, at)
        elif recalls := recall_ids(output):  # they follow their prompt, and so are rewound with it
            state.waiting.setdefault(session, []).extend(recalls)
    elif record.type == "session.info":
        yield from _notice(data, session)
    else:
        yield from _turn(record, data, session, session != state.session, at)
    if record.type in ("user.message", "assistant.message") or data.info_type == "rewind":
        yield from (Injected(session, fence(each, "", []), at) for each in state.waiting.pop(session, ()))


def _named_by(path: str) -> str:
    return os.path.basename(os.path.dirname(path) if path.endswith(EVENTS) else path).removesuffix(".jsonl")


def _notice(data: _Data, session: str) -> Iterator[Event]:
    if data.info_type == "rewind":
        yield Restated(session, frozenset())  # the keys are known only at the end of the file
    elif data.info_type == "fork" and (origin := _FORKED.match(text_of(loose(data.message)))):
        yield SessionInfo(session, forked_from=origin[1])


def _facts(data: _Data, state: _State, at: int | None) -> Iterator[Event]:
    if context := loose(data.context):
        state.cwd = state.cwd or context.get("cwd")
        yield SessionInfo(state.session, cwd=context.get("cwd"), branch=context.get("branch"), at=at)
    if data.content and state.kind != "interactive":
        # Only the system prompt tells. A headless session counts as interactive once a person resumes it.
        opening = bytes(data.content)[:1000]  # further on are the user's own instructions
        state.kind = "headless" if b"non-interactive mode" in opening else "interactive"
        yield SessionInfo(state.session, kind=state.kind)


def _turn(record: _Record, data: _Data, session: str, subagent: bool, at: int | None) -> Iterator[Event]:
    key = record.id or f"{session}/{record.type}/{record.timestamp}"
    if record.type == "user.message":
        # A source names what wrote the message in the user's place, such as a skill.
        if subagent or not (loose(data.source) not in (None, "user") or data.is_autopilot_continuation):
            yield Said(session, key, "user", text_of(loose(data.content)), at)
    elif record.type in ("assistant.message", "session.task_complete"):
        if text := text_of(loose(data.content or data.summary)):
            yield Said(session, key, "assistant", text, at)
    elif record.type == "session.compaction_complete" and data.success is not False:
        yield Said(session, key, "marker", COMPACTED, at)


def _tool(record: _Record, data: _Data, session: str, state: _State, at: int | None) -> Iterator[Event]:
    # Some providers number their calls afresh in each reply, so a call's own id is no key.
    call = f"{session}/{data.tool_call_id}"
    if record.type in ("tool.execution_start", "tool.user_requested") and data.tool_name:
        state.calls[call] = record.id, data.tool_name
        yield did(session, record.id, data.tool_name, loose(data.arguments), at)
    elif record.type == "tool.execution_complete" and call in state.calls:
        key, tool = state.calls.pop(call)
        if data.success is False:
            error = loose(data.error)
            yield Failed(session, key, text_of(error.get("message") if isinstance(error, dict) else error))
        elif tool in _SHELLS and _FAILED_COMMAND.search(bytes(data.result)):
            yield Failed(session, key, text_of(loose(data.result).get("content")))
        elif is_own_tool(tool):
            yield Injected(session, bytes(data.result).decode("utf-8", "replace"), at)


_FORMAT = Format(_Record, _State, _handle)
