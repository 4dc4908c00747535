"""Asking an MCP client which folders it has open."""

from functools import partial
from urllib.parse import unquote, urlsplit

from anyio import from_thread
from mcp.server.session import ServerSession
from mcp.shared.exceptions import MCPError
from mcp.types import ListRootsRequest, ListRootsResult
from pydantic import ValidationError

from backstory.system import IS_WINDOWS

_ANSWER_SECONDS = 2


def folders(session: ServerSession) -> list[str]:
    """The client's roots as paths; none if it does not answer. Call it from a tool's thread."""
    if not (session.client_capabilities and session.client_capabilities.roots):
        return []
    try:
        answer = from_thread.run(
            partial(session.send_request, ListRootsRequest(), ListRootsResult, _ANSWER_SECONDS)
        )
    except (MCPError, ValidationError):
        return []
    return [_path(str(root.uri)) for root in answer.roots]


def _path(uri: str) -> str:
    address = urlsplit(uri)
    path = unquote(address.path)
    if address.netloc not in ("", "localhost"):
        return f"//{address.netloc}{path}"
    return path.removeprefix("/") if IS_WINDOWS else path
