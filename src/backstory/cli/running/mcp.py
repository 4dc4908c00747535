"""`backstory mcp`."""

import gc
import os
from functools import partial

import click

from backstory.agents import named
from backstory.replication.membership import is_relay
from backstory.settings import backstory_home
from backstory.system import plugin


@click.command(epilog="Example: claude mcp add backstory -- backstory mcp")
@click.option("--agent", metavar="AGENT", help="The agent that runs it, where its MCP client does not say.")
@click.option(plugin.FLAG, "is_plugins", is_flag=True, hidden=True)
def mcp(agent: str | None, is_plugins: bool) -> None:
    """Serve the MCP tools on stdio: brief, search, get, timeline, remember and forget."""
    gc.disable()  # the SDK builds hundreds of models on import, and an agent waits only so long
    if is_plugins and plugin.gives_way("claude-code"):  # which would else list each tool under two names
        from mcp.server.mcpserver import MCPServer

        MCPServer("backstory", log_level="WARNING").run()
        return
    from backstory.app.tools import calling, workspace
    from backstory.mcp.server import ToolRunner, build

    gc.freeze()
    gc.enable()
    call: ToolRunner = partial(calling.call, calling.this_device(os.environ))
    if is_relay(backstory_home(os.environ)):
        from backstory.app.relayed import call_tool

        call = partial(call_tool, os.environ)
    build(workspace.placed(call, os.environ), agent and named(agent).name).run()
