"""Codex's configuration."""

import os
from collections.abc import Iterator

from backstory.agents.codex import root, trust
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    SERVER,
    ConfigFile,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    claude_style_hooks,
    claude_style_tool_hooks,
    skill_file,
)
from backstory.agents.kit.config.document import MISSING, data_in, value_at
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
_TOOLS = {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash"}
# Codex gives its MCP servers a second to start, about what the SDK takes to import, and then asks the model
# without their tools. It waits longer for a `required` server too, but does not start at all if that one fails.
_WAIT = Put("mcp", ("mcp_optional_startup_grace_ms",), 10_000, shared=True)
_TRUST_THEM = "Start `codex` and trust them when it asks, or review them there with /hooks."


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    hooks = claude_style_hooks("codex", launcher.hook("codex"), _TIMEOUTS)
    hooks += claude_style_tool_hooks("codex", launcher, _TOOLS)
    # Codex runs tools that are marked read-only without asking, so no approval is set.
    server = Put("mcp", ("mcp_servers", SERVER), launcher.server)
    config = os.path.join(root(env), "config.toml")
    has_own_wait = value_at(data_in(config, "toml"), _WAIT.keys) not in (MISSING, _WAIT.value)
    return [
        ConfigFile(os.path.join(root(env), "hooks.json"), "json", hooks),
        ConfigFile(config, "toml", [server] if has_own_wait else [server, _WAIT]),
        skill_file(os.path.join(root(env), "skills")),
    ]


def plugins(env: Env) -> list[str]:
    """The plugins that the user has turned on, each as `name@marketplace`."""
    listed = data_in(os.path.join(root(env), "config.toml"), "toml").get("plugins")
    names = listed if isinstance(listed, dict) else ()
    return [name for name in names if value_at(listed, (name, "enabled")) is not False]


def findings(env: Env) -> Iterator[tuple[str, str]]:
    hooks, path = (os.path.join(root(env), name) for name in ("hooks.json", "config.toml"))
    config = data_in(path, "toml")
    if value_at(config, ("features", "hooks")) is False:
        yield "Codex runs no hooks.", f"Remove `hooks = false` under [features] in {path}."
    if count := trust.untrusted(hooks, data_in(hooks, "json"), config):
        yield (
            f"Codex skips {count} of Backstory's hooks, because they are not trusted or are turned off.",
            _TRUST_THEM,
        )
    if not any(trust.wanted(hooks, data_in(hooks, "json"))) and not all(
        trust.has_reviewed(name, config) for name in plugins(env) if name.startswith(f"{SERVER}@")
    ):
        yield "Codex skips the plugin's hooks, because they are not trusted.", _TRUST_THEM
    if value_at(config, ("features", "memories")) is True:
        yield (
            "Codex's own memories run beside Backstory.",
            f"Set `memories = false` under [features] in {path}.",
        )


WIRING = Wiring(
    _files, "Start `codex` and trust the new hooks when it asks. Until then it skips them in silence."
)
