"""Pi's configuration."""

import os

from backstory.agents.kit import plugin
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    SERVER,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    skill_file,
)
from backstory.agents.pi import root
from backstory.model import Env


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    # Without direct exposure, the model sees the tools only inside a scripting tool.
    server = Put("mcp", ("mcpServers", SERVER), {**launcher.server, "exposure": "direct"})
    source = plugin.source("pi", launcher.path, HOOK_SECONDS)
    return [
        OwnedFile(os.path.join(root(env), "extensions", f"{SERVER}.js"), "hooks", source, ("tool_hooks",)),
        ConfigFile(os.path.join(root(env), "mcp.json"), "json", [server]),
        skill_file(os.path.join(root(env), "skills")),
    ]


WIRING = Wiring(_files)
