"""The repository's plugin, where a user has installed it in Claude Code or Codex."""

from backstory.agents import Agent
from backstory.agents.kit.config import SERVER
from backstory.model import Env


def installed(agent: Agent, env: Env) -> list[str]:
    """The names under which the agent has the plugin turned on, each as `backstory@marketplace`."""
    listing = getattr(agent.part("wiring"), "plugins", None)
    return [name for name in listing(env) if name.startswith(f"{SERVER}@")] if listing else []


def removal(agent: Agent, name: str) -> list[list[str]]:
    """The commands that remove it, with the marketplace if that is this repository."""
    program = str(agent.layout.program)
    marketplace = [[program, "plugin", "marketplace", "remove", SERVER]] * (name == f"{SERVER}@{SERVER}")
    return [[program, "plugin", "remove", name], *marketplace]
