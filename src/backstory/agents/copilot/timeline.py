"""The sessions of Copilot's earliest releases: one JSON object with a timeline."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from backstory.agents.copilot import tools
from backstory.agents.copilot.hooks import exit_code
from backstory.agents.kit import calls, turns, whole
from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Checkpoint, Event, Said, SessionInfo, Unknown, millis
from backstory.agents.kit.jsonl import text_of

_IGNORED = ("info", "warning", "error", "reasoning")


class _Item(Struct, rename="camel", gc=False):
    type: str = ""
    text: str | None = None
    timestamp: str | int | None = None
    call_id: str | None = None
    name: str | None = None
    arguments: Any = None
    result: Any = None


class _History(Struct, rename="camel"):
    session_id: str
    start_time: str | int | None = None
    timeline: list[_Item] = []


def read(path: str) -> Iterator[Event]:
    history = whole.load(path, _History)
    session = history.session_id
    yield SessionInfo(session, at=millis(history.start_time))
    requested: dict[str | None, calls.Started] = {}
    for number, item in enumerate(history.timeline):
        key, at = f"{session}/{number}/{item.timestamp}", millis(item.timestamp)
        if item.type == "user":
            yield Said(session, key, "user", item.text or "", at)
        elif item.type == "copilot":
            yield turns.reply(session, key, item.text or "", at)
        elif item.type in ("tool_call_requested", "tool_call_completed"):
            is_request = item.type == "tool_call_requested"
            if is_request or not (call := requested.pop(item.call_id, None)):
                yield (action := did(session, key, item.name or "tool", item.arguments, at))
                call = calls.started(action)
            if is_request:
                requested[item.call_id] = call
            elif isinstance(item.result, dict):
                yield from _outcome(session, call, item.result, at)
        elif item.type not in _IGNORED:
            yield Unknown(f"timeline/{item.type}")
    yield Checkpoint(b"", restarted=True)


def _outcome(session: str, call: calls.Started, result: dict[str, Any], at: int | None) -> Iterator[Event]:
    output = text_of(result.get("log"))
    failed = result.get("type") == "failure" or bool(call.tool in tools.SHELLS and exit_code(output))
    yield from calls.ended(session, call, output, at, failed=failed)
    if result.get("type") != "success":
        yield from tools.said_in(session, call, output, at)
