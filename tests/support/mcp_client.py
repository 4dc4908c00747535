"""The official MCP client, talking to the real `backstory mcp` program."""

from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation


class Tools:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def listed(self):
        return self._portal.call(self.client.list_tools).tools

    def _result(self, name, arguments):
        result = self._portal.call(self.client.call_tool, name, arguments)
        assert result.structured_content is None, "agents would show that instead of the text"
        return result

    def call(self, name, /, **arguments):
        result = self._result(name, arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def fails(self, name, /, **arguments):
        result = self._result(name, arguments)
        assert result.is_error, result.content
        return result.content[0].text


@contextmanager
def mcp_tools(user, cwd, client="claude-code", **options):
    server = StdioServerParameters(command=user.program, args=["mcp"], env=user.env, cwd=str(cwd))
    connection = Client(server, client_info=Implementation(name=client, version="1"), **options)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connection) as connected:
        yield Tools(portal, connected)
