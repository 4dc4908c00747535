"""Copilot's configuration."""

import json
import os
from contextlib import suppress

from backstory.agents.copilot import root
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    SERVER,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    files,
    skill_file,
)
from backstory.agents.kit.config.document import Document
from backstory.errors import BackstoryError
from backstory.model import Env
from backstory.system import IS_WINDOWS

_SECONDS = {
    "userPromptSubmitted": HOOK_SECONDS,
    "subagentStart": HOOK_SECONDS,
    "preCompact": 3,
    "agentStop": 3,
    "sessionEnd": 3,
    "preToolUse": HOOK_SECONDS,
    "postToolUse": HOOK_SECONDS,
}
_MATCHERS = {
    "preToolUse": {"matcher": "bash|powershell|view|edit|create|apply_patch"},
    "postToolUse": {"matcher": "bash|powershell"},  # a command that fails counts as a success
}


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    hooks = {
        event: [
            {
                "type": "command",
                "powershell" if IS_WINDOWS else "bash": launcher.quiet_hook("copilot", "powershell"),
                "timeoutSec": seconds,
                **_MATCHERS.get(event, {}),
            }
        ]
        for event, seconds in _SECONDS.items()
    }
    text = json.dumps({"version": 1, "hooks": hooks}, indent=2, ensure_ascii=False) + "\n"
    server = Put("mcp", ("mcpServers", SERVER), {"type": "local", **launcher.server, "tools": ["*"]})
    return [
        OwnedFile(os.path.join(root(env), "hooks", f"{SERVER}.json"), "hooks", text, ("tool_hooks",)),
        ConfigFile(os.path.join(root(env), "mcp-config.json"), "jsonc", [server]),
        skill_file(os.path.join(root(env), "skills")),
    ]


def findings(env: Env) -> list[tuple[str, str]]:
    path, found = os.path.join(root(env), "settings.json"), []
    with suppress(BackstoryError, OSError):
        settings = Document(files.read(path) or "", "jsonc")
        if settings.get(("disableAllHooks",)) is True:
            found.append(("Copilot CLI runs no hooks.", f"Remove disableAllHooks from {path}."))
        # The default depends on the account, which cannot be seen from here.
        if settings.get(("memory",)) is True:
            found.append(("Copilot's own memory runs beside Backstory.", f"Set memory to false in {path}."))
    return found


WIRING = Wiring(_files)
