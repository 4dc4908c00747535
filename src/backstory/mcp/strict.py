"""An MCP server that refuses unknown arguments. The library's drops them, and the call then does something else."""

from difflib import get_close_matches
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult

# Gemini CLI adds this to every tool for its own scheduling, and passes it on.
_OF_CLIENTS = ("wait_for_previous",)
_MOST_NAMED = 5
_LONGEST_NAME = 60


class StrictServer(MCPServer[Any]):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        for tool in await self.list_tools():
            known = list(tool.input_schema["properties"])
            if tool.name == name and (
                unknown := [each for each in arguments if each not in (*known, *_OF_CLIENTS)]
            ):
                named = " ".join(
                    _refusal(name, each[:_LONGEST_NAME], known) for each in unknown[:_MOST_NAMED]
                )
                raise ToolError(f"{named} Nothing was done. It takes {', '.join(known)}.")
        return await super().call_tool(name, arguments, context)


def _refusal(tool: str, argument: str, known: list[str]) -> str:
    (nearest,) = get_close_matches(argument.lower(), known, n=1, cutoff=0)
    return f"{tool} has no argument {argument!a}; the nearest is {nearest!r}."
