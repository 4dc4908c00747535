"""Codex's tool calls. Each is logged as a request and a result and, in newer logs, again as a finished item."""

import re
from collections.abc import Iterator
from typing import Any

from backstory.agents.codex.records import Item, Payload
from backstory.agents.kit.actions import command_line, did, is_own_tool
from backstory.agents.kit.events import Did, Event, Failed, Injected
from backstory.agents.kit.jsonl import loose, text_of

CALLS = ("function_call", "custom_tool_call", "local_shell_call")
RESULTS = ("function_call_output", "custom_tool_call_output")
ITEMS = ("CommandExecution", "McpToolCall", "FileChange")

_HEAD_BYTES = 1000
_FAILED = re.compile(
    rb"(?:Process exited with code|\"Exit code:) -?[1-9]|\"Script failed|verification failed"
)
_FAILED_OLD = re.compile(rb'\\"exit_code\\": ?-?[1-9]')
_OUTPUT_HEADING = re.compile(r"^Output:\n", re.MULTILINE)


def call(session: str, key: str, payload: Payload, at: int | None) -> Did:
    tool = "__".join(part for part in (payload.namespace, payload.name or "shell") if part)
    arguments = loose(payload.arguments or payload.input or payload.action)
    return did(session, key, tool, _object(arguments) if payload.arguments else arguments, at)


def result(session: str, key: str, payload: Payload, own: bool, at: int | None) -> Iterator[Event]:
    output = memoryview(payload.output)
    head, tail = bytes(output[:_HEAD_BYTES]).partition(b"\\nOutput:")[0], bytes(output[-120:])
    if own:
        yield Injected(session, bytes(output).decode("utf-8", "replace"), at)
    elif _FAILED.search(head):
        yield Failed(session, key, _OUTPUT_HEADING.split(text_of(loose(payload.output)), maxsplit=1)[-1])
    elif head.startswith(b'"{') and _FAILED_OLD.search(tail):
        yield Failed(session, key, text_of(_object(loose(payload.output)).get("output")))


def finished(session: str, key: str, item: Item, requested: bool, at: int | None) -> Iterator[Event]:
    """`requested` is false for a call made from inside a script, which has no request of its own."""
    tool = f"mcp__{item.server}__{item.tool}"
    if item.type == "CommandExecution" and not requested:
        yield did(session, key, "exec_command", {"cmd": command_line(item.command or "")}, at)
    elif item.type == "McpToolCall" and not requested:
        yield did(session, key, tool, loose(item.arguments), at)
    elif not requested and isinstance(item.changes, dict):
        yield Did(session, key, "apply_patch", "", tuple(item.changes), at)
    if item.exit_code or item.status == "failed":
        yield Failed(session, key, text_of(loose(item.aggregated_output)))
    elif is_own_tool(tool):
        yield Injected(session, bytes(item.result).decode("utf-8", "replace"), at)


def _object(arguments: Any) -> Any:
    """Arguments are JSON inside a string, unless the model wrote them badly."""
    try:
        return loose(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
