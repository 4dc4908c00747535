"""Cursor's hooks."""

import json
from typing import Any

from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, text_field
from backstory.agents.kit.tool_hooks import at_tool
from backstory.errors import InvalidInputError
from backstory.model import Env

_KINDS: dict[str, Any] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preCompact": "compacted",
    "stop": "stop",
    "sessionEnd": "stop",
}


def native_path(path: str) -> str:
    """Cursor writes a Windows folder as /c:/code."""
    return path[1:] if path[:1] == "/" and path[2:3] == ":" else path


def _parse(payload: Payload, env: Env) -> HookEvent:
    name = text_field(payload, "hook_event_name")
    session = text_field(payload, "conversation_id") or text_field(payload, "session_id")
    if not name or not session:
        raise InvalidInputError("The hook's payload lacks hook_event_name or conversation_id.")
    # A user-level hook starts in ~/.cursor, so its own directory says nothing.
    roots = payload.get("workspace_roots")
    first = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
    event = HookEvent(
        kind=_KINDS.get(name, "other"),
        session=session,
        cwd=native_path(first or env.get("CURSOR_PROJECT_DIR", "")) or None,
        prompt=text_field(payload, "prompt"),
        headless=payload.get("is_background_agent") is True,
        transcript=text_field(payload, "transcript_path") or None,
        name=name,
    )
    if name != "postToolUse":
        return event
    tool, directory = text_field(payload, "tool_name"), native_path(text_field(payload, "cwd"))
    return at_tool(event, "after_tool", tool, payload.get("tool_input"), directory=directory)


def _reply(event: HookEvent, text: str) -> str:
    verdict = {"continue": True} if event.kind == "prompt" else {}
    # ASCII passes through PowerShell whatever its code page.
    return json.dumps({**verdict, "additional_context": text}) if text else ""


def _is_caller(payload: Payload, env: Env) -> bool:
    # The variable alone proves nothing: an agent started from Cursor inherits it.
    return "cursor_version" in payload or ("CURSOR_VERSION" in env and "conversation_id" in payload)


def probe(cwd: str) -> dict[str, Any]:
    return {
        "hook_event_name": "beforeSubmitPrompt",
        "conversation_id": "probe",
        "cursor_version": "0",
        "workspace_roots": [cwd],
        "prompt": "Is Backstory connected?",
    }


DIALECT = Dialect(_parse, _reply, is_caller=_is_caller, text_before_tool=False)
