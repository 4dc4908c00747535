"""OpenCode's configuration, the same for 1.x and 2.x."""

import os
from contextlib import suppress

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
from backstory.agents.opencode import root
from backstory.model import Env

_NAMES = ("opencode.json", "opencode.jsonc", "config.json")


def _config_path(env: Env) -> str:
    """OpenCode loads all three. The one that has the server already comes first, then any that exists."""
    paths = [os.path.join(root(env), name) for name in _NAMES]
    for path in paths:
        with suppress(OSError), open(path, "rb") as file:
            if f'"{SERVER}"'.encode() in file.read():
                return path
    return next(filter(os.path.exists, paths[:2]), paths[0])


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    server = {"type": "local", "command": [launcher.path, "mcp"]}
    source = plugin.source("opencode", launcher.path, HOOK_SECONDS)
    return [
        OwnedFile(os.path.join(root(env), "plugins", f"{SERVER}.js"), "hooks", source, ("tool_hooks",)),
        ConfigFile(_config_path(env), "jsonc", [Put("mcp", ("mcp", SERVER), server)]),
        skill_file(os.path.join(root(env), "skills")),
    ]


WIRING = Wiring(
    _files,
    "Restart OpenCode while you are online: once it has a plugin, 1.x installs its plugin library, "
    "and until that has worked it waits a minute at each start.",
)
