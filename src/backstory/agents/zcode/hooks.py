"""ZCode's hooks."""

from typing import Any

from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, parse_claude_style, reply_claude_style
from backstory.model import Env

_TWINS = {"hookEventName": "hook_event_name", "sessionId": "session_id"}
_SUBAGENT = "sess_subagent_"


def _parse(payload: Payload, env: Env) -> HookEvent:
    twins = {twin: payload[name] for name, twin in _TWINS.items() if name in payload}
    event = parse_claude_style({**payload, **twins})
    # A session has no log of its own: the reader takes only the whole database.
    return event._replace(machine_made=event.session.startswith(_SUBAGENT), transcript=None)


DIALECT = Dialect(_parse, reply_claude_style)


def probe(cwd: str) -> dict[str, Any]:
    return {
        "hookEventName": "UserPromptSubmit",
        "sessionId": "probe",
        "agentName": "build",
        "cwd": cwd,
        "prompt": "Is Backstory connected?",
    }
