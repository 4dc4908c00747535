"""The table of agents. Each has a folder, whose parts are imported only when they are needed:

- `__init__`: `LAYOUT`, where its files are
- `logs`: `read`, which turns one log into events
- `hooks`: `DIALECT`, what its hooks receive and reply
- `wiring`: its configuration edits
- `memory`: `read`, which turns one of its memory files into notes
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from backstory.errors import InvalidInputError
from backstory.model import Env

if TYPE_CHECKING:
    from backstory.agents.kit.dialect import Dialect
    from backstory.agents.kit.events import LogReader
    from backstory.agents.kit.layout import Layout
    from backstory.agents.kit.notes import MemoryReader


class Agent(NamedTuple):
    name: str
    title: str
    mcp_client: str | None = None  # how its MCP client's name begins
    runs_hooks_of: tuple[str, ...] = ()  # agents whose configured hooks it runs as well
    reader: int = 1  # raise it when a log would be read differently, and stored logs are read again

    def part(self, module: str = "") -> Any:
        return import_module(f"{__name__}.{self.name.replace('-', '_')}.{module}".rstrip("."))

    def is_installed(self, env: Env) -> bool:
        from shutil import which

        layout = self.layout
        on_path = layout.program and which(layout.program, path=env.get("PATH", ""))
        return os.path.isdir(layout.root(env)) or bool(on_path) or any(layout.logs(env))

    @property
    def layout(self) -> "Layout":
        return cast("Layout", self.part().LAYOUT)

    @property
    def read_log(self) -> "LogReader":
        return cast("LogReader", self.part("logs").read)

    @property
    def dialect(self) -> "Dialect":
        return cast("Dialect", self.part("hooks").DIALECT)

    @property
    def read_memory(self) -> "MemoryReader":
        return cast("MemoryReader", self.part("memory").read)


AGENTS = (
    Agent("claude-code", "Claude Code", "claude-code", reader=2),
    Agent("codex", "Codex", "codex", reader=2),
    Agent("gemini", "Gemini CLI", "gemini-cli", reader=2),
    Agent("copilot", "Copilot CLI", "copilot", runs_hooks_of=("claude-code",), reader=2),
    Agent("opencode", "OpenCode", "opencode", reader=2),
    Agent("pi", "Pi", "pi", reader=2),
    Agent("grok", "Grok Build", "grok", runs_hooks_of=("claude-code", "cursor"), reader=2),
    Agent("cursor", "Cursor", "cursor", runs_hooks_of=("claude-code",), reader=2),
    Agent("zcode", "ZCode", "zcode", reader=2),
    Agent("hermes", "Hermes", "hermes", reader=2),
    Agent("antigravity", "Antigravity CLI"),
)


def named(name: str) -> Agent:
    for agent in AGENTS:
        if name.lower() in (agent.name, agent.title.lower(), agent.name.partition("-")[0]):
            return agent
    raise InvalidInputError(f"Unknown agent {name!r}. The agents are: {', '.join(a.name for a in AGENTS)}.")
