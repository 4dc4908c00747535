"""Claude Code's configuration."""

import json
import os
from collections.abc import Iterator

from backstory.agents.claude_code import LAYOUT, root
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    READ_ONLY_TOOLS,
    SERVER,
    Add,
    Commands,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    claude_style_hooks,
    claude_style_tool_hooks,
    skill_file,
)
from backstory.agents.kit.config.document import data_in, value_at
from backstory.model import Env
from backstory.settings import folder

# Stop is silent after an interrupt or an API error; SessionEnd covers those.
_TIMEOUTS = {
    "SessionStart": HOOK_SECONDS,
    "UserPromptSubmit": HOOK_SECONDS,
    "SubagentStart": HOOK_SECONDS,
    "Stop": 3,
    "SessionEnd": 3,
}
# Text that is given before a call arrives with its result, so a call that succeeds runs one hook.
_TOOLS = {
    "PreToolUse": "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUseFailure": "Bash|PowerShell",
}


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    hooks = claude_style_hooks("claude-code", launcher.hook("claude-code"), _TIMEOUTS)
    hooks += claude_style_tool_hooks("claude-code", launcher, _TOOLS)
    allowed = [Add("mcp", ("permissions", "allow"), f"mcp__{SERVER}__{tool}") for tool in READ_ONLY_TOOLS]
    server = {"type": "stdio", **launcher.server, "alwaysLoad": True}
    return [
        ConfigFile(os.path.join(root(env), "settings.json"), "json", [*hooks, *allowed]),
        ConfigFile(
            os.path.join(folder(env, "CLAUDE_CONFIG_DIR"), ".claude.json"),
            "json",
            [Put("mcp", ("mcpServers", SERVER), server)],
            Commands(
                add=["claude", "mcp", "add-json", "--scope", "user", SERVER, json.dumps(server)],
                remove=["claude", "mcp", "remove", "--scope", "user", SERVER],
            ),
        ),
        skill_file(os.path.join(root(env), "skills")),
    ]


def plugins(env: Env) -> list[str]:
    """The plugins that the user has turned on, each as `name@marketplace`."""
    listed = data_in(os.path.join(root(env), "settings.json"), "json").get("enabledPlugins")
    return [name for name, is_on in listed.items() if is_on] if isinstance(listed, dict) else []


def findings(env: Env) -> Iterator[tuple[str, str]]:
    path = os.path.join(root(env), "settings.json")
    settings = data_in(path, "json")
    if settings.get("disableAllHooks") is True:
        yield "Claude Code runs no hooks.", f"Remove disableAllHooks from {path}."
    variable = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
    is_off = env.get(variable, value_at(settings, ("env", variable))) in ("1", "true")
    # It is on by default, which matters once it has saved something.
    if not is_off and settings.get("autoMemoryEnabled", any(LAYOUT.memory_files(env))):
        yield (
            "Claude Code's auto memory runs beside Backstory, so notes are kept in two places.",
            f'Set "autoMemoryEnabled": false in {path}. What it has saved stays in Backstory while its files do.',
        )


WIRING = Wiring(_files)
