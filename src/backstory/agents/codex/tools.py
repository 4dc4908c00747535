"""Codex's tool calls. Each is logged as a request and a result and, in some logs, again when it has ended."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Raw

from backstory.agents.codex.records import Call, Item, Payload, State
from backstory.agents.kit import commits
from backstory.agents.kit.actions import did, is_own_tool
from backstory.agents.kit.arguments import command_line
from backstory.agents.kit.events import REFUSED, Did, Event, Failed, Injected
from backstory.agents.kit.jsonl import loose, records_with, text_of
from backstory.agents.kit.thread import note_open

CALLS = ("function_call", "custom_tool_call", "local_shell_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
ITEMS = ("CommandExecution", "McpToolCall", "FileChange")
ENDS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")

# These match the undecoded JSON, since most output is never needed.
_START = rb'(?:\[[^\]]{0,60}?"text": ?)?"'
_STATUS = re.compile(
    _START + rb"(?:Exit code: |(?:Command: .*?\\n)?(?:Chunk ID: \w*\\n)?(?:Wall time[^\\]*\\n)?"
    rb"Process (?:exited with code|(running) with session ID) )(-?\d+)"
)
_ERROR = re.compile(
    _START + rb"(?:Script failed|(?:apply_patch verification|exec_command|write_stdin|tool call) failed"
    rb"|failed (?:to parse function|in sandbox)|execution error|unsupported call|command timed out|patch rejected"
    rb"|aborted by user|([\w -]{0,30}rejected by user))"
)
_FAILED_OLD = re.compile(rb'\\"exit_code\\": ?-?[1-9]')
_MCP_ERROR = re.compile(rb'\A\{\s*"Err"|"is_?[eE]rror": ?true[^\]]{0,200}\Z')
_DENIED = re.compile(
    r'stderr: StreamOutput \{ text: \\*"(?!\\*")(.*?)\\*", truncated|SandboxDenied \{ message: "(.*)'
)
_ESCAPE = re.compile(r"\\{1,4}([nt])")
_OUTPUT_HEADING = re.compile(r"^Output:\n", re.MULTILINE)


def call(state: State, call_id: str, payload: Payload, at: int | None) -> Did:
    tool = "__".join(part for part in (payload.namespace, payload.name or "shell") if part)
    arguments = loose(payload.arguments or payload.input or payload.action)
    arguments = _object(arguments) if payload.arguments else arguments
    key = f"{state.session}/{call_id}"
    if earlier := state.calls.pop(call_id, None):  # some models give every call the same id
        key = f"{key}/{at}" if earlier.key != f"{key}/{at}" else f"{earlier.key}+"
    action = state.did(did(state.session, key, tool, arguments, at))
    if payload.name == "write_stdin" and isinstance(arguments, dict):
        awaited = Call(key, "poll", str(arguments.get("session_id"))[:64])
    elif payload.name == "request_user_input":
        awaited, state.held[call_id] = Call(key, "answers"), arguments
    else:
        awaited = Call(key, "recall") if is_own_tool(tool) else Call(key, "failure", commits.gist_of(action))
        if payload.name == "exec":  # a script, whose commands are logged one by one
            awaited.detail = ""
    note_open(state.calls, call_id, awaited)
    return action


def result(state: State, payload: Payload, path: str, at: int | None) -> Iterator[Event]:
    request, output = _request(state, payload.call_id), memoryview(payload.output)
    if request.awaits == "recall":
        yield Injected(state.session, bytes(output).decode("utf-8", "replace"), at)
    elif request.awaits == "answers":
        yield from state.asked(request.key, _answers(state, payload, path), at)
    elif status := _STATUS.match(output):
        if request.awaits == "poll":
            request = state.processes.get(request.detail) or Call(request.key)
        if status[1]:
            note_open(state.processes, status[2].decode(), request)
        if (failed := not status[1] and status[2] != b"0") or request.detail:
            yield from _outcome(state, request, _after_heading(payload.output), failed, at)
    elif error := _ERROR.match(output):
        yield Failed(state.session, request.key, REFUSED if error[1] else _cause(payload.output))
    elif output[:12].tobytes().startswith(b'"{\\"output'):
        if (failed := bool(_FAILED_OLD.search(output[-120:]))) or request.detail:
            yield from _outcome(
                state, request, text_of(_object(loose(payload.output)).get("output")), failed, at
            )
    elif request.detail and request.awaits != "poll":
        yield from _outcome(state, request, text_of(loose(payload.output)), False, at)


def ended(state: State, event: Payload, at: int | None) -> Iterator[Event]:
    """An older log's event for the end of a call, which may come long after the call's result."""
    request = _request(state, event.call_id)
    if loose(event.status) == "declined":
        yield Failed(state.session, request.key, REFUSED)
    elif event.type == "mcp_tool_call_end":
        if _MCP_ERROR.search(memoryview(event.result)):
            outcome = loose(event.result)
            yield Failed(
                state.session, request.key, text_of(outcome.get("Err") or outcome["Ok"].get("content"))
            )
    elif (failed := bool(event.exit_code) or event.success is False) or request.detail:
        output = text_of(loose(event.aggregated_output)) or text_of(loose(event.stderr))
        yield from _outcome(state, request, output, failed, at)


def finished(state: State, item: Item, at: int | None) -> Iterator[Event]:
    """A newer log's item for the end of a call. One made from inside a script has no request of its own."""
    request, tool = _request(state, item.id), f"mcp__{item.server}__{item.tool}"
    if item.id not in state.calls and (action := _action(state.session, request.key, tool, item, at)):
        request.detail = commits.gist_of(action)
        yield state.did(action)
    failed = bool(item.exit_code) or item.status == "failed"
    if item.status == "declined":
        yield Failed(state.session, request.key, REFUSED)
    elif failed or request.detail:
        output = text_of(loose(item.aggregated_output)) or text_of((loose(item.result) or {}).get("content"))
        yield from _outcome(state, request, output, failed, at)
    elif is_own_tool(tool):
        yield Injected(state.session, bytes(item.result).decode("utf-8", "replace"), at)


def _action(session: str, key: str, tool: str, item: Item, at: int | None) -> Did | None:
    if item.type == "CommandExecution":
        return did(session, key, "exec_command", {"cmd": command_line(item.command or "")}, at)
    if item.type == "McpToolCall":
        return did(session, key, tool, loose(item.arguments), at)
    return (
        Did(session, key, "apply_patch", "", tuple(item.changes), at)
        if isinstance(item.changes, dict)
        else None
    )


def _request(state: State, call_id: str | None) -> Call:
    return state.calls.get(call_id or "") or Call(f"{state.session}/{call_id}")


def _outcome(state: State, request: Call, output: str, failed: bool, at: int | None) -> Iterator[Event]:
    if failed:
        yield Failed(state.session, request.key, output)
    yield from map(
        state.did, commits.made(state.session, request.key, request.detail, output, at, failed=failed)
    )


def _after_heading(output: Raw) -> str:
    return _OUTPUT_HEADING.split(text_of(loose(output)), maxsplit=1)[-1]


def _cause(error: Raw) -> str:
    """The output in an error of Codex's own. That of a command which the sandbox stopped comes escaped."""
    text = _after_heading(error)
    if denied := _DENIED.search(text[:20_000]):
        return _ESCAPE.sub(lambda escape: "\n" if escape[1] == "n" else " ", denied[1] or denied[2])
    return text


def _answers(state: State, payload: Payload, path: str) -> Iterator[tuple[str, str]]:
    """Each question of a request, with the user's choice and notes."""
    request = state.held.pop(payload.call_id or "", None) or _logged_arguments(path, payload.call_id or "")
    response = _object(text_of(loose(payload.output)))
    answers = response.get("answers", {}) if isinstance(response, dict) else {}
    for question in request.get("questions", ()) if isinstance(request, dict) else ():
        given = [] if question.get("isSecret") else answers.get(question.get("id"), {}).get("answers", [])
        yield text_of(question.get("question")), "\n".join(each.removeprefix("user_note: ") for each in given)


def _logged_arguments(path: str, call_id: str) -> Any:
    payloads = (record.get("payload", record) for record in records_with(path, call_id))
    return next((_object(each.get("arguments")) for each in payloads if each.get("type") in CALLS), None)


def _object(arguments: Any) -> Any:
    """Arguments are JSON inside a string, unless the model wrote them badly."""
    try:
        return loose(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
