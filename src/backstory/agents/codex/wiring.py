"""Codex's configuration."""

import os

from backstory.agents.codex import root
from backstory.agents.config import (
    HOOK_SECONDS,
    SERVER,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    claude_style_hooks,
)
from backstory.agents.config.skill import skill_file
from backstory.model import Env

# The user's trust is tied to each hook's command and timeout: a change here makes Codex ask again.
_TIMEOUTS = {
    "SessionStart": HOOK_SECONDS,
    "UserPromptSubmit": HOOK_SECONDS,
    "SubagentStart": HOOK_SECONDS,
    "Stop": 3,
    "Interrupt": 3,
    "SessionEnd": 3,
}


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    hooks = claude_style_hooks("codex", launcher.hook("codex"), _TIMEOUTS)
    # Codex runs tools that are marked read-only without asking, so no approval is set.
    server = Put("mcp", ("mcp_servers", SERVER), launcher.server)
    return [
        ConfigFile(os.path.join(root(env), "hooks.json"), "json", hooks),
        ConfigFile(os.path.join(root(env), "config.toml"), "toml", [server]),
        skill_file(os.path.join(root(env), "skills")),
    ]


WIRING = Wiring(
    _files, "Start `codex` and trust the new hooks when it asks. Until then it skips them in silence."
)
