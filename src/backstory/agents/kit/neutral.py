"""The neutral hook dialect: for the plugins that Backstory ships, and for any agent that it does not know."""

import json
from typing import Any, get_args

from backstory.agents.kit.dialect import Dialect, HookEvent, Payload, Start, text_field
from backstory.agents.kit.tool_hooks import at_tool
from backstory.errors import InvalidInputError
from backstory.model import Env

_TOOL_EVENTS = ("before_tool", "after_tool", "tool_failed")
_EVENTS = ("start", "prompt", "subagent", "compacted", "stop", *_TOOL_EVENTS)


def parse(payload: Payload, env: Env) -> HookEvent:
    kind: Any = text_field(payload, "event")
    start: Any = text_field(payload, "source") or "new"
    if kind not in _EVENTS or start not in get_args(Start) or not text_field(payload, "session"):
        raise InvalidInputError(
            f"The hook's payload needs a session and an event ({', '.join(_EVENTS)}); "
            f"a source is one of {', '.join(get_args(Start))}."
        )
    event = HookEvent(
        kind=kind,
        session=text_field(payload, "session"),
        cwd=text_field(payload, "cwd") or None,
        start=start,
        prompt=text_field(payload, "prompt"),
        machine_made=payload.get("machine_made") is True,
        headless=payload.get("headless") is True,
        transcript=text_field(payload, "transcript") or None,
        name=kind,
        holds=tuple(map(str, holds)) if isinstance(holds := payload.get("holds"), list) else None,
    )
    if kind not in _TOOL_EVENTS:
        return event
    tool, error = text_field(payload, "tool"), text_field(payload, "error")
    return at_tool(event, kind, tool, payload.get("input"), error=error)


def reply(event: HookEvent, text: str) -> str:
    return json.dumps({"context": text}, ensure_ascii=False) if text else ""


def refuse(event: HookEvent, reason: str) -> str:
    return json.dumps({"refuse": reason}, ensure_ascii=False)


DIALECT = Dialect(parse, reply, refuse=refuse)
