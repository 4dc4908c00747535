"""Gemini's configuration."""

import os
from typing import Any

from backstory.agents.gemini import root
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    READ_ONLY_TOOLS,
    SERVER,
    Add,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    files,
    hook_mark,
    skill_file,
)
from backstory.agents.kit.config.document import Document, value_at
from backstory.errors import BackstoryError
from backstory.model import Env

_SECONDS = {
    "SessionStart": 3,
    "BeforeAgent": HOOK_SECONDS,
    "PreCompress": 3,
    "AfterAgent": 3,
    "SessionEnd": 3,
    "BeforeTool": HOOK_SECONDS,
    "AfterTool": HOOK_SECONDS,
}
_TOOLS = "^(run_shell_command|read_file|replace|write_file)$"
_MATCHERS = {"PreCompress": "manual", "BeforeTool": _TOOLS, "AfterTool": _TOOLS}

# The server's `trust` setting would let the tools that write run unasked too.
_POLICY = "# Written by `backstory agents connect`: the tools that only read run without asking.\n" + "".join(
    f'\n[[rule]]\nmcpName = "{SERVER}"\ntoolName = "{tool}"\ndecision = "allow"\npriority = 10\n'
    for tool in READ_ONLY_TOOLS
)


def _settings(env: Env) -> str:
    return os.path.join(root(env), "settings.json")


def _hook(event: str, launcher: Launcher) -> Add:
    # Gemini refuses the user's prompt when a hook fails with text on stderr, as a missing program does.
    command = launcher.quiet_hook("gemini", "powershell")
    handler = {"name": SERVER, "type": "command", "command": command, "timeout": _SECONDS[event] * 1000}
    matcher: dict[str, Any] = {"matcher": _MATCHERS[event]} if event in _MATCHERS else {}
    return Add(
        "tool_hooks" if event.endswith("Tool") else "hooks",
        ("hooks", event),
        {**matcher, "hooks": [handler]},
        hook_mark("gemini"),
    )


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    edits: list[Add | Put] = [
        *(_hook(event, launcher) for event in _SECONDS),
        Put("mcp", ("mcpServers", SERVER), launcher.server),
    ]
    return [
        ConfigFile(_settings(env), "jsonc", edits),
        OwnedFile(os.path.join(root(env), "policies", f"{SERVER}.toml"), "mcp", _POLICY),
        skill_file(os.path.join(root(env), "skills")),
    ]


def findings(env: Env) -> list[tuple[str, str]]:
    path = _settings(env)
    try:
        settings = Document(files.read(path) or "", "jsonc").data
    except (BackstoryError, OSError):
        return []  # reported with the connection
    found = []
    if value_at(settings, ("hooksConfig", "enabled")) is False:
        found.append(("Gemini CLI runs no hooks.", f"Set hooksConfig.enabled to true in {path}."))
    if isinstance(off := value_at(settings, ("hooksConfig", "disabled")), list) and SERVER in off:
        found.append(
            (
                "Backstory's hooks are disabled in Gemini CLI.",
                f'Remove "{SERVER}" from hooksConfig.disabled in {path}.',
            )
        )
    if value_at(settings, ("experimental", "autoMemory")) is True:
        found.append(
            (
                "Gemini CLI's auto memory runs beside Backstory.",
                f"Set experimental.autoMemory to false in {path}.",
            )
        )
    return found


WIRING = Wiring(_files, "Gemini CLI runs hooks and MCP servers only in folders that you trust when it asks.")
