"""The hooks that an agent sent while it wrote a log, other than those for prompts, in its own payloads."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

Record = dict[str, Any]

_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_FAILED = re.compile(r"^Process exited with code -?[1-9]", re.MULTILINE)
# No field of Codex's. Its hook learns of a failure from a kind of line that these older logs lack.
FAILED = "has_failed"


class Sent(NamedTuple):
    line: int  # the index of the line that tells of it
    is_logged: bool  # whether that line is written before the hook runs
    event: str
    fields: Record  # what the payload has beside the event's name, the session, its log and its folder

    @property
    def logged(self) -> int:
        """How many of the log's lines are written when the hook runs."""
        return self.line + self.is_logged


def _claude_code(records: Sequence[Record]) -> Iterator[Sent]:
    yield Sent(0, False, "SessionStart", {"source": "startup"})
    # A call that Claude Code finds invalid, such as an edit whose text is not there, fires no tool hook.
    invalid = {
        block["tool_use_id"]
        for record in records
        for block in _blocks(record, "tool_result")
        if _text(block.get("content")).startswith("<tool_use_error>")
    }
    calls = {}
    for index, record in enumerate(records):
        if record.get("subtype") == "compact_boundary":
            yield Sent(index, True, "SessionStart", {"source": "compact"})
        for block in _blocks(record, "tool_use"):
            if block["id"] not in invalid:
                call = {"tool_name": block["name"], "tool_input": block["input"], "tool_use_id": block["id"]}
                calls[block["id"]] = call | {"cwd": record["cwd"]}
                yield Sent(index, True, "PreToolUse", calls[block["id"]])
        for block in _blocks(record, "tool_result"):
            call, output = calls.pop(block["tool_use_id"], None), _text(block.get("content"))
            if not call or output.startswith("The user doesn't want to proceed"):
                continue
            if block.get("is_error"):
                is_interrupt = "[Request interrupted by user" in output
                yield Sent(
                    index, False, "PostToolUseFailure", call | {"error": output, "is_interrupt": is_interrupt}
                )
            else:
                yield Sent(
                    index, False, "PostToolUse", call | {"tool_response": _response(record, call, output)}
                )


def _blocks(record: Record, kind: str) -> list[Record]:
    content = record.get("message", {}).get("content")
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []


def _text(content: Any) -> str:
    return "\n".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def _response(record: Record, call: Record, output: str) -> Any:
    """Claude Code's result of a tool, or the nearest to it where the log keeps only what the model saw."""
    shown = {"stdout": output, "stderr": "", "interrupted": False} if call["tool_name"] == "Bash" else output
    return record.get("toolUseResult") or shown


def _codex(records: Sequence[Record]) -> Iterator[Sent]:
    yield Sent(0, True, "SessionStart", {"source": "startup"})
    calls: dict[str, Record | None] = {}
    running: dict[str, Record] = {}  # commands that outlasted their wait, by the number they are polled with
    for index, record in enumerate(records):
        item = record.get("payload", {})
        if record["type"] == "compacted":
            yield Sent(index, True, "SessionStart", {"source": "compact"})
        elif item.get("name") == "write_stdin":
            calls[item["call_id"]] = running.pop(str(_arguments(item).get("session_id")), None)
        elif item.get("type") in ("function_call", "custom_tool_call"):
            calls[item["call_id"]] = call = _codex_call(item)
            yield Sent(index, True, "PreToolUse", call)
        elif item.get("type", "").endswith("call_output") and (call := calls.pop(item["call_id"], None)):
            output = _text(item["output"])
            header, separator, rest = output.partition("\nOutput:\n")
            if process := _RUNNING.search(header):
                running[process[1]] = call
            elif not output.startswith("apply_patch verification failed"):
                result = {
                    "tool_response": rest if separator else output,
                    FAILED: bool(_FAILED.search(header)),
                }
                yield Sent(index, True, "PostToolUse", call | result)


def _codex_call(item: Record) -> Record:
    if item["type"] == "custom_tool_call":
        name, given = item["name"], {"command": item["input"]}
    elif item["name"] == "exec_command":
        name, given = "Bash", {"command": _arguments(item).get("cmd", "")}
    else:
        namespace = item.get("namespace", "")
        name = f"{namespace}__{item['name']}" if namespace.startswith("mcp__") else namespace + item["name"]
        given = _arguments(item)
    return {"tool_name": name, "tool_input": given, "tool_use_id": item["call_id"]}


def _arguments(item: Record) -> Record:
    return json.loads(item["arguments"], strict=False)


SENT_BY: dict[str, Callable[[Sequence[Record]], Iterator[Sent]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
}
