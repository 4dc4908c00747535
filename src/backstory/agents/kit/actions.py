"""Cutting a tool call down to an action: the command run or the files touched."""

from collections.abc import Mapping
from typing import Any

from backstory.agents.kit.arguments import COMMAND_KEYS, command_line, named_paths, patched_paths
from backstory.agents.kit.events import Did
from backstory.text import lazy

_SUBJECT_KEYS = ("pattern", "query", "url", "description", "skill")
_OWN_TOOL = lazy.pattern(r"backstory[_.:/-]+(?:brief|search|get|timeline|remember|forget)$")
_OWN_COMMAND = lazy.pattern(
    r"""(?:^|[;&|(\n]|cmd"?: ?["'`]) ?(?:uvx |uv run |[\w.~/-]{0,200}/)?backstory (?:remember|search)\b"""
)
# Led by one fixed character, which is found many times quicker than a choice of words.
_ID_END = lazy.pattern(r"_(?<=(ent|trn)_)([0-9a-f]{4,16})")


def is_own_tool(tool: str) -> bool:
    """Whether this is one of Backstory's MCP tools, under any agent's naming."""
    return "backstory" in tool and bool(_OWN_TOOL.search(tool))


def named_ids(text: str) -> list[str]:
    """The first few ids of entries and turns in a text."""
    return list(map("_".join, _ID_END.findall(text)[:10]))


def did(session: str, key: str, tool: str, arguments: Any, at: int | None) -> Did:
    """`arguments` is the call's object, or its text for a free-form tool."""
    paths: list[str] = []
    if is_own_tool(tool):
        # Only the id that was opened: the text of a saved entry must not come back as history.
        text = (
            str(arguments.get("id") or arguments.get("session") or "") if isinstance(arguments, dict) else ""
        )
    elif isinstance(arguments, dict):
        paths = named_paths(arguments)
        text = _summary(arguments, bool(paths))
    else:
        text = arguments if isinstance(arguments, str) else ""
    if "backstory" in text and (own := _OWN_COMMAND.search(text)):
        # As with the tools: a note's text and a query's words must not come back as history.
        text = " ".join([text[: own.end()], "…", *named_ids(text[own.end() :])])
    if "*** Begin Patch" in text:
        paths, text = patched_paths(text), ""
    elif paths and not text:
        # The content written is not kept, but an id named in it shows that a recall was used.
        text = " ".join(named_ids(str(arguments.get("content") or arguments.get("new_string") or "")))
    return Did(session, key, tool, text, tuple(paths), at)


def _summary(arguments: Mapping[str, Any], has_path: bool) -> str:
    for name in COMMAND_KEYS:
        if command := arguments.get(name):
            return command_line(command)
    for name in _SUBJECT_KEYS:
        if isinstance(subject := arguments.get(name), str):
            return subject
    if has_path:
        return ""
    return " ".join(f"{name}={value}" for name, value in arguments.items() if isinstance(value, str | int))
