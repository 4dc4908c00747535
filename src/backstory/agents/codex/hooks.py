"""Codex's hooks."""

import json
import re

from backstory.agents.kit.dialect import (
    Dialect,
    HookEvent,
    Payload,
    parse_claude_style,
    probe_claude_style,
    reply_claude_style,
)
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
    return event._replace(
        prompt=typed_words(event.prompt),
        machine_made=kind == "subagent" or event.prompt.lstrip().startswith(MACHINE_PREFIXES + NOTE_PREFIXES),
        headless=kind == "headless",
    )


probe = probe_claude_style
DIALECT = Dialect(_parse, reply_claude_style)
