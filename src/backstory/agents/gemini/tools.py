"""Gemini's tool calls, each logged together with its result."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw, Struct

from backstory.agents.gemini.hooks import OUTPUT_HEAD
from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import Event, Injected
from backstory.agents.kit.jsonl import loose

_FAILED_COMMAND = re.compile(rb"\\nExit Code: -?[1-9]|\\nSignal: [1-9S]|Command was automatically cancelled")
_PLAN_REJECTED = "Plan rejected. User feedback: "


class Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = Raw()
    status: str = ""
    result: Raw = Raw()  # decoded only where something of it is kept


def events(session: str, key: str, call: Call, at: int | None) -> Iterator[Event]:
    yield (action := did(session, key, call.name, arguments := loose(call.args), at))
    result, is_shell, started = bytes(call.result), call.name == "run_shell_command", calls.started(action)
    failed = call.status == "error" or bool(is_shell and _FAILED_COMMAND.search(result))
    if failed or started.gist:
        yield from calls.ended(session, started, OUTPUT_HEAD.sub("", _output(call)), at, failed=failed)
    if call.name == "ask_user" and call.status == "success":
        yield from turns.answered(session, key, _answers(arguments, _output(call)), at)
    elif call.name == "exit_plan_mode" and (output := _output(call)).startswith(_PLAN_REJECTED):
        reason = output.removeprefix(_PLAN_REJECTED).rsplit("\n\nThe plan is stored at: ", 1)[0]
        yield turns.rejection(session, key, reason, at)
    if is_own_tool(call.name) and not failed:
        yield Injected(session, result.decode("utf-8", "replace"), at)
    elif (start := result.rfind(b"<hook_context>")) >= 0:
        yield Injected(session, result[start:].decode("utf-8", "replace"), at)


def _answers(arguments: Any, output: str) -> list[tuple[str, str]]:
    """The output is `{"answers": {"0": …}}` by the question's place, or a sentence if the user dismissed it."""
    if not output.startswith('{"answers"'):
        return []
    given = json.JSONDecoder().raw_decode(output)[0]["answers"]  # a hook's context may follow
    return [
        (str(each["question"]), str(given.get(str(place)) or ""))
        for place, each in enumerate(arguments["questions"])
    ]


def _output(call: Call) -> str:
    result = loose(call.result)
    for part in result if isinstance(result, list) else [result]:
        if isinstance(part, dict) and (response := part.get("functionResponse", {}).get("response")):
            return str(response.get("error") or response.get("output") or "")
    return ""
