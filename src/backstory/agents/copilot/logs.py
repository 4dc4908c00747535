"""Copilot's session logs: a stream of events, in which a session and its sub-agents are mixed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct, field

from backstory.agents.copilot import EVENTS, timeline, tools
from backstory.agents.copilot.hooks import session_of
from backstory.agents.copilot.records import Data, Record, is_ignored
from backstory.agents.kit import turns
from backstory.agents.kit.events import (
    Checkpoint,
    Did,
    Disowned,
    Event,
    Injected,
    Moved,
    Restated,
    Said,
    SessionInfo,
    Unknown,
    millis,
)
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.errors import InvalidInputError
from backstory.model import SessionKind
from backstory.text.fence import fence, recall_ids

_FORKED = re.compile(r'Forked from ".*?" \(([0-9a-f-]{36})\) as "', re.DOTALL)
# Copilot's own messages, in releases that give them no `source`.
_MACHINE_PREFIXES = ("<skill-context ", "<system_notification>")


class _State(Struct):
    session: str = ""
    cwd: str | None = None
    moved_to: str | None = None  # the latest directory, once it has changed; it counts from the next prompt
    kind: SessionKind = "unknown"
    subagents: set[str] = set()
    tool_calls: tools.Calls = field(default_factory=tools.Calls)
    waiting: dict[str, list[str]] = {}  # by session: the recalls of a prompt that is not logged yet


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    return timeline.read(path) if path.endswith(".json") else _events(path, cursor)


def _events(path: str, cursor: bytes | None) -> Iterator[Event]:
    """Reads the events. A rewind cuts some out of the file, so after one only the remaining ones stand."""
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
    """The session's title and directory from workspace.yaml; no event has the title."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    from backstory.agents.kit.notes import read_text

    with suppress(OSError, InvalidInputError, YAMLError, RecursionError):
        fields = YAML(typ="base").load(read_text(path))
        facts = {k: v for k, v in fields.items() if isinstance(v, str)} if isinstance(fields, dict) else {}
        if session := facts.get("id"):
            yield SessionInfo(session, cwd=facts.get("cwd"), title=facts.get("name") or facts.get("summary"))


def _handle(record: Record, state: _State, path: str) -> Iterator[Event]:
    data, at = record.data or Data(), millis(record.timestamp)
    if record.type == "session.start" and data.session_id:
        state.session, state.kind, state.cwd, state.moved_to = data.session_id, "unknown", None, None
    state.session = state.session or _named_by(path)  # where the first line is damaged
    session = session_of(record.agent_id or data.parent_tool_call_id, state.session)
    if session != state.session and session not in state.subagents:
        state.subagents.add(session)
        yield SessionInfo(session, cwd=state.cwd, kind="subagent", parent=state.session, at=at)
    if handler := tools.HANDLERS.get(record.type):
        yield from handler(record, data, session, state.tool_calls, at)
    elif record.type in ("session.start", "session.resume", "session.context_changed", "system.message"):
        yield from _facts(data, state, at) if session == state.session else ()
    elif record.type == "hook.end" and data.output:
        output = bytes(data.output).decode("utf-8", "replace")
        if data.hook_type != "userPromptSubmitted":
            yield Injected(session, output, at)
        elif recalls := recall_ids(output):  # they follow their prompt, and so are rewound with it
            state.waiting.setdefault(session, []).extend(recalls)
    elif record.type == "session.info":
        yield from _notice(data, session)
    elif record.type == "user.message":
        if state.moved_to and session == state.session:
            yield Moved(session, state.moved_to)
        yield from _prompt(record.key(session), data, session, session != state.session, at)
    else:
        yield from _other_turn(record, data, session, at)
    if record.type in ("user.message", "assistant.message") or data.info_type == "rewind":
        yield from (Injected(session, fence(each, "", []), at) for each in state.waiting.pop(session, ()))


def _named_by(path: str) -> str:
    return os.path.basename(os.path.dirname(path) if path.endswith(EVENTS) else path).removesuffix(".jsonl")


def _notice(data: Data, session: str) -> Iterator[Event]:
    if data.info_type == "rewind":
        yield Restated(session, frozenset())  # the keys are known only at the end of the file
    elif data.info_type == "fork" and (origin := _FORKED.match(text_of(loose(data.message)))):
        yield SessionInfo(session, forked_from=origin[1])


def _facts(data: Data, state: _State, at: int | None) -> Iterator[Event]:
    state.moved_to = text_of(loose(data.cwd)) or state.moved_to
    if context := loose(data.context):
        state.cwd = state.cwd or context.get("cwd")
        if state.moved_to or context.get("cwd") != state.cwd:  # resumed elsewhere
            state.moved_to = context.get("cwd")
        yield SessionInfo(state.session, cwd=context.get("cwd"), branch=context.get("branch"), at=at)
    if data.content and state.kind != "interactive":
        # Only the system prompt tells. A headless session counts as interactive once a person resumes it.
        opening = bytes(data.content)[:1000]  # further on are the user's own instructions
        state.kind = "headless" if b"non-interactive mode" in opening else "interactive"
        yield SessionInfo(state.session, kind=state.kind)


def _prompt(key: str, data: Data, session: str, subagent: bool, at: int | None) -> Iterator[Event]:
    # A source names what wrote the message in the user's place, such as a skill or another agent.
    text, source = text_of(loose(data.content)), str(loose(data.source) or "user")
    if subagent and source.startswith("agent-"):
        yield Said(session, key, "user", text, at)  # its task
    elif source.startswith("agent-"):
        yield Said(session, key, "marker", text, at, "note")
    elif source.startswith("skill-") or text.startswith(_MACHINE_PREFIXES):
        yield Disowned(session, key)
    elif subagent or (source == "user" and not data.is_autopilot_continuation):
        yield Said(session, key, "user", text, at)


def _other_turn(record: Record, data: Data, session: str, at: int | None) -> Iterator[Event]:
    key = record.key(session)
    if record.type in ("assistant.message", "session.task_complete"):
        if text := text_of(loose(data.content or data.summary)):
            yield turns.reply(session, key, text, at)
    elif record.type == "session.compaction_complete":
        if focus := text_of(loose(data.custom_instructions)):
            yield Said(session, f"{key}/command", "user", f"/compact {focus}", at, "command")
        if data.success is not False:
            yield from turns.compaction(session, key, text_of(loose(data.summary_content)), at)
    elif record.type == "session.handoff":
        yield turns.summary(session, key, text_of(loose(data.summary)), at)
    elif record.type == "session.schedule_created" and loose(data.origin) == "user":
        yield Said(
            session, key, "user", text_of(loose(data.display_prompt) or loose(data.prompt)), at, "command"
        )
    elif not is_ignored(record.type):
        yield Unknown(record.type)


_FORMAT = Format(Record, _State, _handle)
