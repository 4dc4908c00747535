"""Copilot's hooks."""

import json
import os
from typing import Any

from backstory.agents.copilot import EVENTS, root
from backstory.agents.dialect import Dialect, HookEvent, Payload, parse_claude_style, text_field
from backstory.agents.tail import tail
from backstory.errors import InvalidInputError
from backstory.model import Env

# A payload does not name its event. The first of these fields that it has tells which it is.
_EVENTS: dict[str, tuple[str, Any]] = {
    "toolName": ("postToolUse", "other"),
    "stopReason": ("agentStop", "stop"),
    "prompt": ("userPromptSubmitted", "prompt"),
    "trigger": ("preCompact", "compacted"),
    "agentName": ("subagentStart", "subagent"),
    "reason": ("sessionEnd", "stop"),
    "source": ("sessionStart", "other"),
    "": ("", "other"),
}


def _follows_a_rewind(session: str, env: Env) -> bool:
    """No hook tells of a rewind, which may have taken the brief and the last matches along."""
    end = tail(os.path.join(root(env), "session-state", os.path.basename(session), EVENTS)) or b""
    return end.rfind(b'"infoType":"rewind"') > end.rfind(b'"type":"user.message"')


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
        start="clear" if kind == "prompt" and _follows_a_rewind(session, env) else "new",
        prompt=text_field(payload, "prompt"),
        machine_made=kind == "prompt" and bool(payload.get("agentId")),
        transcript=text_field(payload, "transcriptPath") or None,
        name=name,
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
