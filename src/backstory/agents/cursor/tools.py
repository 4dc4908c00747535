"""Cursor's tool calls, in the names that `actions` knows."""

import json
from typing import Any

from backstory.agents.kit.actions import did
from backstory.agents.kit.events import Did

_ALIASES = {
    "relativeWorkspacePath": "path",
    "targetFile": "path",
    "target_directory": "path",
    "glob_pattern": "pattern",
    "search_term": "query",
    "contents": "content",
}


def decoded(value: Any) -> Any:
    """Cursor often stores JSON inside a string."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return None


def action(session: str, key: str, tool: str, arguments: Any, at: int | None) -> Did:
    arguments = decoded(arguments)
    if isinstance(arguments, dict) and isinstance(arguments.get("toolName"), str):
        # An MCP call wraps the server's own tool and arguments.
        if server := arguments.get("server") or arguments.get("providerIdentifier"):
            tool = f"mcp_{server}_{arguments['toolName']}"
        arguments = decoded(arguments.get("arguments") or arguments.get("args"))
    if isinstance(arguments, dict):
        arguments = {_ALIASES.get(name, name): value for name, value in arguments.items()}
    return did(session, key, tool, arguments, at)
