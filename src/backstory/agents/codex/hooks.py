"""Codex's hooks."""

import json
import re

from backstory.agents.kit.dialect import (
    Dialect,
    HookEvent,
    Payload,
    parse_claude_style,
    probe_claude_style,
    refuse_claude_style,
    reply_claude_style,
    text_field,
)
from backstory.agents.kit.tail import tail
from backstory.agents.kit.tool_hooks import at_tool
from backstory.model import Env, SessionKind

MACHINE_PREFIXES = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<skill>",
)
# Likewise, but written by another agent or a schedule, and kept as notes.
NOTE_PREFIXES = (
    "<codex_delegation>",
    "<codex_internal_context",
    "<goal_context>",
    "<heartbeat>",
    "<hook_prompt",
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_MAX_HEADER_BYTES = 1 << 20
_TAIL_BYTES = (1 << 16, 1 << 22)  # an item holds the command's output, which is seldom long
_EXIT_CODE = re.compile(rb'"exit_code":-?[1-9]')


def typed_words(prompt: str) -> str:
    """The IDE and the desktop app put editor context before what the user typed."""
    return _REQUEST.split(prompt, maxsplit=1)[-1].strip()


def session_kind(source: object) -> SessionKind:
    """The kind that a log's first line gives as `source`."""
    if isinstance(source, dict):
        return "subagent" if "subagent" in source else "unknown"
    return (
        "headless"
        if source in ("exec", "mcp")
        else "interactive"
        if source in ("cli", "vscode")
        else "unknown"
    )


def _logged_kind(transcript: str | None) -> SessionKind:
    if not transcript:
        return "headless"  # only `codex exec --ephemeral` keeps no log
    try:
        with open(transcript, "rb") as file:
            return session_kind(json.loads(file.readline(_MAX_HEADER_BYTES))["payload"]["source"])
    except (OSError, ValueError, LookupError, TypeError):
        return "unknown"


def _parse(payload: Payload, env: Env) -> HookEvent:
    event = parse_claude_style(payload)
    kind = _logged_kind(event.transcript)
    event = event._replace(
        prompt=typed_words(event.prompt),
        machine_made=kind == "subagent"
        or bool(text_field(payload, "agent_id"))
        or event.prompt.lstrip().startswith(MACHINE_PREFIXES + NOTE_PREFIXES),
        headless=kind == "headless",
    )
    return _at_tool(event, payload) if event.name in ("PreToolUse", "PostToolUse") else event


def _at_tool(event: HookEvent, payload: Payload) -> HookEvent:
    event = event._replace(
        session=text_field(payload, "agent_id") or event.session
    )  # a sub-agent's own context
    tool, arguments = text_field(payload, "tool_name"), payload.get("tool_input")
    call = text_field(payload, "tool_use_id")
    key = f"{event.session}/{call}"
    if event.name == "PreToolUse":
        return at_tool(event, "before_tool", tool, arguments, key=key)
    if not _has_failed(event.transcript, call):
        return at_tool(event, "after_tool", tool, arguments, key=key)
    return at_tool(event, "tool_failed", tool, arguments, error=text_field(payload, "tool_response"), key=key)


def _has_failed(transcript: str | None, call: str) -> bool:
    """Whether a command failed. The payload has no exit code, but the log has it by now."""
    name = f'"CommandExecution","id":{json.dumps(call)}'.encode()
    for size in _TAIL_BYTES if transcript else ():
        _, found, rest = tail(transcript or "", size).rpartition(name)
        if found:
            return bool(_EXIT_CODE.search(rest.partition(b"\n")[0]))
    return False


probe = probe_claude_style
DIALECT = Dialect(_parse, reply_claude_style, refuse=refuse_claude_style)
