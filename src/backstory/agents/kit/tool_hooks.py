"""Describing the tool call of a hook in the terms that all agents share."""

import os
from typing import Any, Literal

from backstory.agents.kit.arguments import COMMAND_KEYS, command_line, named_paths, patched_paths
from backstory.agents.kit.dialect import HookEvent
from backstory.model import ToolCall
from backstory.text.clean import printable

MAX_COMMAND_CHARS = 20_000
MAX_ERROR_CHARS = 40_000

_MAX_TOOL_CHARS = 80


def at_tool(
    event: HookEvent,
    kind: Literal["before_tool", "after_tool", "tool_failed"],
    tool: str,
    arguments: Any,
    *,
    error: str = "",
    key: str = "",
    directory: str | None = None,
) -> HookEvent:
    """The event with its tool call. A call with neither a command nor a path is of no interest."""
    given = arguments if isinstance(arguments, dict) else {"input": arguments}
    command = next((command_line(given[name]) for name in COMMAND_KEYS if given.get(name)), "")
    paths = named_paths(given)
    for value in given.values():
        if isinstance(value, str) and (patched := patched_paths(value)) and not paths:
            paths, command = patched, ""
    if not (command or paths):
        return event._replace(kind="other")
    directory = directory or event.cwd
    if isinstance(own := given.get("workdir") or given.get("dir_path"), str):
        directory = os.path.join(directory or "", own)
    half = MAX_ERROR_CHARS // 2
    call = ToolCall(
        tool=printable(tool[:_MAX_TOOL_CHARS]),
        command=printable(command[:MAX_COMMAND_CHARS]),
        paths=tuple(os.path.normpath(os.path.join(directory or "", printable(path))) for path in paths),
        directory=directory and printable(directory),
        failed=kind == "tool_failed",
        error=error if len(error) <= MAX_ERROR_CHARS else f"{error[:half]}\n{error[-half:]}",
        key=key,
    )
    return event._replace(kind=kind, call=call)
