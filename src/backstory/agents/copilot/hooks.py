"""Copilot's hooks."""

import json
import os
from typing import Any

from backstory.agents.copilot import EVENTS, root
from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, parse_claude_style, text_field
from backstory.agents.kit.tail import lines, tail
from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.text.fence import recall_ids

# A payload does not name its event. The first of these fields that it has tells which it is.
_EVENTS: dict[str, tuple[str, Any]] = {
    "toolName": ("postToolUse", "other"),
    "stopReason": ("agentStop", "stop"),
    "prompt": ("userPromptSubmitted", "prompt"),
    "trigger": ("preCompact", "compacted"),
    "agentName": ("subagentStart", "subagent"),
    "reason": ("sessionEnd", "stop"),
    "source": ("sessionStart", "launch"),
    "": ("", "other"),
}


def _held(session: str, env: Env) -> tuple[str, ...] | None:
    """The recalls in the context, right after a rewind or a fork. No hook tells the archive of those."""
    path = os.path.join(root(env), "session-state", os.path.basename(session), EVENTS)
    end = tail(path)
    if max(end.rfind(b'"infoType":"rewind"'), end.rfind(b'"infoType":"fork"')) <= end.rfind(
        b'"type":"user.message"'
    ):
        return None
    held: list[str] = []
    for line in lines(path):
        if line.startswith(('{"type":"user.message"', '{"type":"tool.execution_complete"')):
            held += recall_ids(line)
        elif line.startswith('{"type":"session.compaction_complete"'):
            held = []
    return tuple(held)


def _parse(payload: Payload, env: Env) -> HookEvent:
    if "hook_event_name" in payload:  # the hook is configured under one of Claude Code's event names
        return parse_claude_style(payload)
    if not (session := text_field(payload, "sessionId")):
        raise InvalidInputError("The hook's payload lacks sessionId.")
    name, kind = _EVENTS[next((field for field in _EVENTS if field in payload), "")]
    return HookEvent(
        kind=kind,
        session=session,
        cwd=text_field(payload, "cwd") or None,
        prompt=text_field(payload, "prompt"),
        machine_made=kind == "prompt" and bool(payload.get("agentId")),
        transcript=text_field(payload, "transcriptPath") or None,
        name=name,
        holds=_held(session, env) if kind == "prompt" else None,
    )


def _reply(event: HookEvent, text: str) -> str:
    return json.dumps({"additionalContext": text}, ensure_ascii=False) if text else ""


def _is_caller(payload: Payload, env: Env) -> bool:
    # A Claude Code that was started from Copilot's shell inherits the variable, but sends no timestamp.
    return bool(env.get("COPILOT_CLI")) and "timestamp" in payload


def probe(cwd: str) -> dict[str, Any]:
    return {"sessionId": "probe", "timestamp": 0, "cwd": cwd, "prompt": "probe"}


# sessionStart runs at the same time as the first prompt's hook, so the two could hand over the same entry.
DIALECT = Dialect(_parse, _reply, brief_with_prompt=True, is_caller=_is_caller)
