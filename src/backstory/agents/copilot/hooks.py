"""Copilot's hooks."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from backstory.agents.copilot import EVENTS, root
from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, parse_claude_style, text_field
from backstory.agents.kit.tail import lines, tail
from backstory.agents.kit.tool_hooks import at_tool
from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.text.fence import recall_ids

# A payload does not name its event. The first of these fields that it has tells which it is.
_EVENTS: dict[str, tuple[str, Any]] = {
    "toolResult": ("postToolUse", "after_tool"),
    "error": ("postToolUseFailure", "other"),
    "toolName": ("preToolUse", "before_tool"),
    "stopReason": ("agentStop", "stop"),
    "prompt": ("userPromptSubmitted", "prompt"),
    "trigger": ("preCompact", "compacted"),
    "agentName": ("subagentStart", "subagent"),
    "reason": ("sessionEnd", "stop"),
    "source": ("sessionStart", "launch"),
    "": ("", "other"),
}
_RANDOM_ID = re.compile(r"[0-9A-Za-z]{20}|[0-9a-f]{8}-[0-9a-f]{4}-")
# A shell tool's result ends with a line in angle brackets.
_EXITED = re.compile(r"<[^<>\n]{0,100}(?:completed|exited) with exit code (-?\d+)>")
TRAILER_CHARS = 2000


def session_of(subagent: str | None, parent: str) -> str:
    """The session that an event belongs to. A sub-agent's id may be a name or `call_0`, as in other sessions."""
    if not subagent or subagent == parent:
        return parent
    return subagent if _RANDOM_ID.search(subagent) else f"{subagent}@{parent}"


def exit_code(output: str) -> int | None:
    """The exit code at the end of a shell tool's result; None while the command runs."""
    codes = _EXITED.findall(output[-TRAILER_CHARS:])
    return int(codes[-1]) if codes else None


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
    event = HookEvent(
        kind=kind,
        session=session,
        cwd=text_field(payload, "cwd") or None,
        prompt=text_field(payload, "prompt"),
        machine_made=kind in ("prompt", "before_tool", "after_tool") and bool(payload.get("agentId")),
        transcript=text_field(payload, "transcriptPath") or None,
        name=name,
        holds=_held(session, env) if kind == "prompt" else None,
    )
    return _at_tool(event, payload) if kind in ("before_tool", "after_tool") else event


def _at_tool(event: HookEvent, payload: Payload) -> HookEvent:
    event = event._replace(session=session_of(text_field(payload, "agentId"), event.session))
    tool, arguments, result = (
        text_field(payload, "toolName"),
        payload.get("toolArgs"),
        payload.get("toolResult"),
    )
    if isinstance(arguments, str):  # JSON in some releases, and a patch is plain text
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if event.kind == "before_tool":
        return at_tool(event, "before_tool", tool, arguments)
    if isinstance(result, dict) and exit_code(output := text_field(result, "textResultForLlm")):
        return at_tool(event, "tool_failed", tool, arguments, error=output)
    return at_tool(event, "after_tool", tool, arguments)


def _refuse(event: HookEvent, reason: str) -> str:
    return json.dumps({"permissionDecision": "deny", "permissionDecisionReason": reason}, ensure_ascii=False)


def _reply(event: HookEvent, text: str) -> str:
    return json.dumps({"additionalContext": text}, ensure_ascii=False) if text else ""


def _is_caller(payload: Payload, env: Env) -> bool:
    # A Claude Code that was started from Copilot's shell inherits the variable, but sends no timestamp.
    return bool(env.get("COPILOT_CLI")) and "timestamp" in payload


def probe(cwd: str) -> dict[str, Any]:
    return {"sessionId": "probe", "timestamp": 0, "cwd": cwd, "prompt": "probe"}


# sessionStart runs at the same time as the first prompt's hook, so the two could hand over the same entry.
DIALECT = Dialect(_parse, _reply, brief_with_prompt=True, is_caller=_is_caller, refuse=_refuse)
