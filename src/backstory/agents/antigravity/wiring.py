"""Antigravity's configuration, which its CLI shares with its editor."""

import os

from backstory.agents.kit.config import SERVER, ConfigFile, Launcher, OwnedFile, Put, Wiring, skill_file
from backstory.model import Env
from backstory.settings import user_home


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    folder = os.path.join(user_home(env), ".gemini", "config")
    server = Put(
        "mcp", ("mcpServers", SERVER), {"command": launcher.path, "args": ["mcp", "--agent", "antigravity"]}
    )
    return [
        ConfigFile(os.path.join(folder, "mcp_config.json"), "json", [server]),
        skill_file(os.path.join(folder, "skills")),
    ]


WIRING = Wiring(
    _files, "Antigravity gets no hooks: it has the brief and matches only when it calls the MCP tools."
)
