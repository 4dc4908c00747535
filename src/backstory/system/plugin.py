"""Telling when the repository's plugin gives way to `agents connect`, so that an agent gets nothing twice.

Each of the plugin's hooks asks this first, so it imports nothing but `os`.
"""

import os

FLAG = "--plugin"
# For each agent that takes the plugin: the variable that moves its folder, that folder, and its file of hooks.
_HOOK_FILES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude", "settings.json"),
    "codex": ("CODEX_HOME", ".codex", "hooks.json"),
}


def gives_way(agent: str) -> bool:
    """Whether the agent's own configuration runs Backstory's hooks."""
    variable, folder, name = _HOOK_FILES[agent]
    path = os.path.expanduser(os.path.join(os.environ.get(variable) or os.path.join("~", folder), name))
    try:
        with open(path, "rb") as file:
            return f"recall --hook {agent}".encode() in file.read()
    except OSError:
        return False
