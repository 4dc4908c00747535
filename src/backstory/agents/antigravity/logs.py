"""Antigravity's transcripts: a line for each numbered step. The results of a reply's calls are the next steps."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from backstory.agents.antigravity import SHORT, summaries
from backstory.agents.kit import calls, turns
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.events import Did, Event, Injected, Said, SessionInfo, Unknown, millis
from backstory.agents.kit.jsonl import Format, loose, text_of
from backstory.agents.kit.thread import note_open

_ALIASES = {
    "CommandLine": "command",
    "Query": "query",
    "Pattern": "pattern",
    "Url": "url",
    **dict.fromkeys(("AbsolutePath", "TargetFile", "DirectoryPath", "SearchPath"), "path"),
}
_IGNORED = ("CONVERSATION_HISTORY", "KNOWLEDGE_ARTIFACTS", "EPHEMERAL_MESSAGE", "ERROR_MESSAGE")
_TIMES = re.compile(r"(?:(?:Created|Completed) At: [^\n]*\n)*\s*")
_EXITED = re.compile(
    r"The command (?:completed successfully|(?:failed with exit code:|exited with code) (-?\d+))\.?\s*(?:Output:\s*)?"
)
_BACKGROUNDED = re.compile(r"Tool is running as a background task with task id: (\S+)")
_TASK_ENDED = re.compile(r'content=Task id "([^"\n]+)" finished with result:\s*(.*)', re.DOTALL)
# Checkpoint 0 is written near the start of every conversation, and replaces nothing.
_COMPACTED = re.compile(r"\{\{ CHECKPOINT [1-9]\d* \}\}\s*(?:\*\*The earlier parts[^\n]*)?(.*)", re.DOTALL)


class _Call(Struct, gc=False):
    name: str = ""
    args: dict[str, Any] | None = None


class _Step(Struct, gc=False):
    step_index: int | str = 0
    source: str = ""
    type: str = ""
    status: str = ""
    created_at: str | None = None
    content: Raw = Raw()
    error: Raw = Raw()
    tool_calls: list[_Call] | None = None
    exit_code: int | None = None


class _State(Struct):
    awaited: dict[str, calls.Started] = {}  # by the number of the step that will hold the result
    tasks: dict[str, calls.Started] = {}  # the commands in the background


def read(path: str, cursor: bytes | None) -> Iterator[Event]:
    conversation = Path(path).parents[2]
    yield summaries.session_info(str(conversation.parents[1]), session := conversation.name)
    is_short = path.endswith(SHORT)
    yield from Format(_Step, _State, lambda step, state, _: _handle(session, step, state, is_short)).read(
        path, cursor
    )


def _handle(session: str, step: _Step, state: _State, is_short: bool) -> Iterator[Event]:
    # With the time in the key, steps that are numbered again do not take the ids of earlier ones.
    key, at = f"{session}/{step.step_index}@{step.created_at}", millis(step.created_at)
    if step.type == "USER_INPUT":
        state.awaited.clear()
        if step.source == "USER_EXPLICIT":
            yield Said(session, key, "user", _request(_content(step)), at)
    elif step.type == "PLANNER_RESPONSE":
        yield turns.reply(session, key, _content(step), at)
        for place, call in enumerate(step.tool_calls or (), 1):
            arguments = {
                name: _unquoted(value) if is_short else value for name, value in (call.args or {}).items()
            }
            if isinstance(cwd := arguments.get("Cwd"), str):
                yield SessionInfo(session, cwd=cwd)  # where no other record has named the directory
            yield (action := _action(session, f"{key}/{place}", call.name, arguments, at))
            note_open(state.awaited, str(int(step.step_index) + place), calls.started(action))
    elif step.type == "CHECKPOINT":
        if found := _COMPACTED.match(_content(step)):
            yield from turns.compaction(session, key, found[1], at)
    elif step.type == "SYSTEM_MESSAGE":
        if (ended := _TASK_ENDED.search(_content(step))) and (task := state.tasks.pop(ended[1], None)):
            yield from _command_result(session, task, ended[2].partition("</SYSTEM_MESSAGE>")[0], None, at)
    elif started := state.awaited.pop(str(step.step_index), None):
        yield from _result(session, started, step, state, at)
    elif (
        step.source != "MODEL" and step.type not in _IGNORED
    ):  # the model's other steps are named after tools
        yield Unknown(step.type)


def _content(step: _Step) -> str:
    return text_of(loose(step.content))


def _request(text: str) -> str:
    """A prompt without the metadata that Antigravity adds around it."""
    _, opened, rest = text.partition("<USER_REQUEST>")
    return (
        rest.rsplit("</USER_REQUEST>", 1)[0] if opened else text.partition("<ADDITIONAL_METADATA>")[0]
    ).strip()


def _unquoted(value: Any) -> Any:
    """An argument of the short transcript, which holds each as JSON in a string."""
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(value)
    return value


def _action(session: str, key: str, tool: str, arguments: dict[str, Any], at: int | None) -> Did:
    if tool == "call_mcp_tool":
        tool = f"mcp_{arguments.get('ServerName')}_{arguments.get('ToolName')}"
        return did(session, key, tool, arguments.get("Arguments"), at)
    return did(session, key, tool, {_ALIASES.get(name, name): value for name, value in arguments.items()}, at)


def _result(session: str, call: calls.Started, step: _Step, state: _State, at: int | None) -> Iterator[Event]:
    if step.type == "ERROR_MESSAGE" or step.status == "ERROR":
        output = _TIMES.sub("", _content(step), count=1) or text_of(loose(step.error))
        yield from calls.ended(session, call, output, at, failed=True)
    elif is_own_tool(call.tool):
        yield Injected(session, _content(step), at)
    elif call.tool == "run_command":
        if task := _BACKGROUNDED.match(output := _TIMES.sub("", _content(step), count=1)):
            note_open(state.tasks, task[1], call)
        else:
            yield from _command_result(session, call, output, step.exit_code, at)


def _command_result(
    session: str, call: calls.Started, output: str, code: int | None, at: int | None
) -> Iterator[Event]:
    if status := _EXITED.match(output):
        output, code = output[status.end() :], int(status[1] or 0)
    yield from calls.ended(session, call, output, at, failed=bool(code))
