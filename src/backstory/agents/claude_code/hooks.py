"""Claude Code's hooks."""

from typing import Any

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
from backstory.agents.kit.tool_hooks import at_tool
from backstory.model import Env
from backstory.projects.identity import has_left

# Claude Code puts these in the user's mouth, in hooks and logs alike, with no flag to tell them apart.
MACHINE_PREFIXES = (
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<bash-notification>",
    "<agent-notification>",
    "[Request interrupted by user",
)
# Likewise, but written by another agent or a program of the user's, and kept as notes.
NOTE_PREFIXES = (
    "Another Claude session sent a message",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "<scheduled-task",
    "Stop hook feedback:",
)
_TOOL_EVENTS: dict[str, Any] = {
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "tool_failed",
}


def _parse(payload: Payload, env: Env) -> HookEvent:
    event = parse_claude_style(payload)
    # The payload's directory follows the agent's `cd`, which counts only if it leads into another project.
    began = env.get("CLAUDE_PROJECT_DIR")
    event = event._replace(
        cwd=began if began and not (event.cwd and has_left(began, event.cwd)) else event.cwd,
        machine_made=bool(text_field(payload, "agent_id"))
        or event.prompt.lstrip().startswith(MACHINE_PREFIXES + NOTE_PREFIXES),
        headless=env.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"),
    )
    return _at_tool(event, payload) if event.name in _TOOL_EVENTS else event


def _at_tool(event: HookEvent, payload: Payload) -> HookEvent:
    if payload.get("is_interrupt"):
        return event
    return at_tool(
        event._replace(session=text_field(payload, "agent_id") or event.session),  # a sub-agent's own context
        _TOOL_EVENTS[event.name],
        text_field(payload, "tool_name"),
        payload.get("tool_input"),
        error=text_field(payload, "error"),
        key=text_field(payload, "tool_use_id"),
        directory=text_field(payload, "cwd"),
    )


probe = probe_claude_style
DIALECT = Dialect(_parse, reply_claude_style, refuse=refuse_claude_style)
