"""Copilot's tool calls: their outcomes, and what the user said in reply to them."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from backstory.agents.copilot.hooks import TRAILER_CHARS, exit_code
from backstory.agents.copilot.records import Data, Record
from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.calls import Started
from backstory.agents.kit.events import REFUSED, Event, Failed, Injected
from backstory.agents.kit.jsonl import loose, text_of
from backstory.agents.kit.thread import note_open

SHELLS = ("bash", "powershell", "local_shell")
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_RUNNING = re.compile(r"<command [^<>\n]{0,60}(?:shellId|sessionId): ([^\s>,]+)")
_ANSWER = re.compile(r"User (?:responded|selected):\s*(.*)", re.DOTALL)
_REJECTED = "The user rejected this tool call"
_CALL_REJECTED = f"{_REJECTED}. User feedback:"
_PLAN_REJECTED = "Plan not approved. User feedback:"


class Calls(Struct):
    """The calls under way. Each table's names begin with the session, as sub-agents share the log."""

    started: dict[str, Started] = {}  # by Copilot's id, which some providers use again in each reply
    polled: dict[str, str] = {}  # the shell that each poll reads
    running: dict[str, Started] = {}  # the commands in the background, by shell
    decided: set[str] = set()  # calls whose answer or refusal had an event of its own


def start(record: Record, data: Data, session: str, known: Calls, at: int | None) -> Iterator[Event]:
    key, name, arguments = record.key(session), f"{session}/{data.tool_call_id}", loose(data.arguments)
    action = did(session, key, data.tool_name or "tool", arguments, at)
    if record.type == "tool.user_requested" and action.tool in SHELLS:
        yield turns.shell(session, f"{key}/shell", action.text, at)
    yield action
    note_open(known.started, name, calls.started(action))
    known.decided.discard(name)
    if not isinstance(arguments, dict):
        return
    if action.tool in _POLLS:
        note_open(known.polled, name, f"{session}/{arguments.get('shellId', arguments.get('sessionId'))}")
    elif action.tool == "ask_user":
        yield turns.question(session, key, text_of(arguments.get("question") or arguments.get("message")), at)
    elif action.tool == "exit_plan_mode":
        yield turns.plan(session, key, text_of(arguments.get("summary")), at)


def complete(record: Record, data: Data, session: str, known: Calls, at: int | None) -> Iterator[Event]:
    name = f"{session}/{data.tool_call_id}"
    if not (call := known.started.pop(name, None)):
        return
    shell, is_decided = known.polled.pop(name, ""), name in known.decided
    known.decided.discard(name)
    if data.success is False:
        message = _text(loose(data.error), "message")
        yield Failed(session, call.key, REFUSED if message.startswith(_REJECTED) else message)
        if not is_decided:
            yield from said_in(session, call, message, at)
    elif call.tool in SHELLS or shell:
        yield from _shell_result(data, session, call, shell, known, at)
    elif call.tool in ("ask_user", "exit_plan_mode") and not is_decided:
        yield from said_in(session, call, _text(loose(data.result), "content"), at)
    elif is_own_tool(call.tool):
        yield Injected(session, bytes(data.result).decode("utf-8", "replace"), at)


def said_in(session: str, call: Started, result: str, at: int | None) -> Iterator[Event]:
    """The user's words in a call's result, for releases that give them no event of their own."""
    if call.tool == "ask_user" and (answer := _ANSWER.match(result)):
        yield turns.answer(session, call.key, answer[1], at)
    elif result.startswith((_CALL_REJECTED, _PLAN_REJECTED)):
        reason = result.partition(" User feedback:")[2].rsplit("Please update the plan based on this", 1)[0]
        yield turns.rejection(session, call.key, reason, at)


def _shell_result(
    data: Data, session: str, call: Started, shell: str, known: Calls, at: int | None
) -> Iterator[Event]:
    output = _text(loose(data.result), "content")
    code = (loose(data.shell_execution) or {}).get("exitCode", exit_code(output))
    if code is not None:
        yield from calls.ended(session, known.running.pop(shell, call), output, at, failed=bool(code))
    elif not shell and (running := _RUNNING.search(output[-TRAILER_CHARS:])):
        note_open(known.running, f"{session}/{running[1]}", call)


def notified(record: Record, data: Data, session: str, known: Calls, at: int | None) -> Iterator[Event]:
    """The failure of a background command. A poll may follow with its output."""
    kind = loose(data.kind) or {}
    if kind.get("exitCode") and (call := known.running.get(f"{session}/{kind.get('shellId')}")):
        yield Failed(session, call.key, "")


def decided(record: Record, data: Data, session: str, known: Calls, at: int | None) -> Iterator[Event]:
    """An answer or a reason for refusing, unless the event says that a program gave it."""
    name, response = f"{session}/{data.tool_call_id}", loose(data.response or data.result) or {}
    answer = response.get("answer") or _filled_in(response.get("content"))
    reason = None if response.get("kind", "").startswith("approved") else response.get("feedback")
    if not data.tool_call_id or not (answer or reason):
        return
    key = known.started[name].key if name in known.started else record.key(session)
    known.decided.add(name)
    if loose(data.actor or data.decision_source) not in (None, "human_response", "unknown"):
        return
    if answer or response.get("approved"):
        yield turns.answer(session, key, text_of(answer or reason), at)
    else:
        yield turns.rejection(session, key, text_of(reason), at)


def _filled_in(form: Any) -> str:
    """The values that the user put into a form, each after its field's name if there are several."""
    values = {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in (form if isinstance(form, dict) else {}).items()
    }
    return "\n".join(value if len(values) == 1 else f"{name}: {value}" for name, value in values.items())


def _text(value: Any, name: str) -> str:
    return text_of(value.get(name) if isinstance(value, dict) else value)


HANDLERS = {
    "tool.execution_start": start,
    "tool.user_requested": start,
    "tool.execution_complete": complete,
    "system.notification": notified,
    "permission.completed": decided,
    "human_response.recorded": decided,
}
