"""Cursor's configuration."""

import os

from backstory.agents.cursor import root
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    SERVER,
    Add,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    hook_mark,
    skill_file,
)
from backstory.model import Env

# One event that the command does not know disables the whole file. `-p` runs skip `stop`.
_TIMEOUTS = {
    "sessionStart": HOOK_SECONDS,
    "beforeSubmitPrompt": HOOK_SECONDS,
    "preCompact": 3,
    "stop": 3,
    "sessionEnd": 3,
}


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    hooks = [
        Add(
            "hooks",
            ("hooks", event),
            {"command": launcher.hook("cursor"), "timeout": timeout},
            hook_mark("cursor"),
        )
        for event, timeout in _TIMEOUTS.items()
    ]
    # Nothing runs before a call: how Cursor takes a silent or missing hook there is not known.
    after = {"command": launcher.hook("cursor"), "timeout": HOOK_SECONDS}
    hooks.append(Add("tool_hooks", ("hooks", "postToolUse"), after, hook_mark("cursor")))
    version = Put("hooks", ("version",), 1, shared=True, needed_by=("hooks",))
    server = Put("mcp", ("mcpServers", SERVER), launcher.server)
    return [
        ConfigFile(os.path.join(root(env), "hooks.json"), "jsonc", [*hooks, version]),
        ConfigFile(os.path.join(root(env), "mcp.json"), "jsonc", [server]),
        skill_file(os.path.join(root(env), "skills")),
    ]


WIRING = Wiring(_files, "Restart Cursor, and approve the MCP server if it asks.")
