"""Grok's tool calls."""

from typing import Any

from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Did


def action(session: str, key: str, tool: str, arguments: Any, at: int | None) -> Did:
    """Every MCP tool is called through `use_tool`."""
    if isinstance(arguments, dict):
        if (tool == "use_tool" or "tool_input" in arguments) and isinstance(arguments.get("tool_name"), str):
            return did(session, key, arguments["tool_name"], arguments.get("tool_input"), at)
        arguments = {name: value for name, value in arguments.items() if name != "variant"}
    return did(session, key, tool, arguments, at)
