"""Grok's hooks. What they print does not reach the model, so they only say when to read the log."""

from typing import Any

from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, text_field
from backstory.errors import InvalidInputError
from backstory.model import Env

_KINDS: dict[str, Any] = {
    "sessionstart": "start",
    "userpromptsubmit": "prompt",
    "postcompact": "compacted",
    **dict.fromkeys(("stop", "stopcancelled", "stopfailure", "subagentstop", "sessionend"), "stop"),
}


def _parse(payload: Payload, env: Env) -> HookEvent:
    name = text_field(payload, "hookEventName") or text_field(payload, "hook_event_name")
    session = text_field(payload, "sessionId") or text_field(payload, "session_id")
    if not name or not session:
        raise InvalidInputError("The hook's payload lacks hookEventName or sessionId.")
    return HookEvent(
        kind=_KINDS.get(name.replace("_", "").lower(), "other"),
        session=session,
        cwd=text_field(payload, "workspaceRoot") or text_field(payload, "cwd") or None,
        prompt=text_field(payload, "prompt"),
        transcript=text_field(payload, "transcriptPath") or None,
        name=name,
    )


def _is_caller(payload: Payload, env: Env) -> bool:
    return bool(env.get("GROK_HOOK_EVENT")) or "hookEventName" in payload


def probe(cwd: str) -> dict[str, Any]:
    return {"hookEventName": "user_prompt_submit", "sessionId": "probe", "cwd": cwd, "prompt": "probe"}


# Any context in the reply to Stop would start another round.
DIALECT = Dialect(_parse, lambda event, text: "", can_inject=False, is_caller=_is_caller)
