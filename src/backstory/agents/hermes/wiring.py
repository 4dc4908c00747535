"""Hermes's configuration: shell hooks by default, or a memory provider."""

import json
import os
import re
from collections.abc import Iterator
from importlib.resources import files as package_files
from typing import Any

from backstory.agents.hermes import DATABASE, USERS, root, senders
from backstory.agents.kit.config import (
    HOOK_SECONDS,
    SERVER,
    Add,
    ConfigFile,
    Edit,
    Feature,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    files,
    hook_mark,
    skill_file,
)
from backstory.agents.kit.config.document import Document, value_at
from backstory.agents.kit.database import columns, opened
from backstory.errors import InvalidInputError
from backstory.model import Env

# Despite its name, on_session_end runs after every turn.
_TIMEOUTS = {"pre_llm_call": HOOK_SECONDS, "on_session_end": 3}
# A shell hook can add nothing to a tool's result, and a memory provider sees no calls, so this is a plugin.
_TOOL_PLUGIN = "backstory-tools"
_MANIFEST = "name: {}\ndescription: One memory for all your coding agents\n"
_APPROVE = "Start `hermes` and approve the hooks when it asks, or run `hermes --accept-hooks` once."
_SHARED = "If other people can message your Hermes, they can have it search your history over MCP."


def _homes(env: Env) -> list[str]:
    """The home, and the profile that `hermes profile use` has made the default."""
    try:
        name = (files.read(os.path.join(root(env), "active_profile")) or "").strip()
    except (OSError, InvalidInputError):
        name = ""
    profile = os.path.join(root(env), "profiles", os.path.basename(name))
    return [root(env), profile] if name and os.path.isdir(profile) else [root(env)]


def _plugin(home: str, name: str, template: str, feature: Feature, launcher: Launcher) -> list[OwnedFile]:
    source = package_files(__package__).joinpath(template).read_text(encoding="utf-8")
    values = {"__LAUNCHER__": launcher.path, "__HOME__": home}
    source = re.sub("|".join(values), lambda mark: ascii(values[mark[0]]), source)
    texts = {"__init__.py": source, "plugin.yaml": _MANIFEST.format(name)}
    return [
        OwnedFile(os.path.join(home, "plugins", name, file), feature, text) for file, text in texts.items()
    ]


def _common(home: str, launcher: Launcher, edits: list[Edit]) -> list[ConfigFile | OwnedFile]:
    # Its MCP client does not name itself.
    server = Put("mcp", ("mcp_servers", SERVER), {**launcher.server, "args": ["mcp", "--agent", "hermes"]})
    enabled = Add("tool_hooks", ("plugins", "enabled"), _TOOL_PLUGIN)
    return [
        *_plugin(home, _TOOL_PLUGIN, "tool_plugin.py.txt", "tool_hooks", launcher),
        ConfigFile(os.path.join(home, "config.yaml"), "yaml", [*edits, enabled, server]),
        skill_file(os.path.join(home, "skills")),
    ]


def _hook_files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    command = launcher.hook("hermes", "cmd")  # Hermes splits it into words, which this form suits too
    hooks: list[Edit] = [
        Add("hooks", ("hooks", event), {"command": command, "timeout": timeout}, hook_mark("hermes"))
        for event, timeout in _TIMEOUTS.items()
    ]
    return [file for home in _homes(env) for file in _common(home, launcher, hooks)]


def _provider_files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    found: list[ConfigFile | OwnedFile] = []
    for home in _homes(env):
        found += _plugin(home, SERVER, "provider.py.txt", "hooks", launcher)
        found += _common(home, launcher, [Put("hooks", ("memory", "provider"), SERVER, shared=True)])
    return found


def findings(env: Env) -> list[tuple[str, str]]:
    home = _homes(env)[-1]
    path = os.path.join(home, "config.yaml")
    try:
        config = Document(files.read(path) or "", "yaml").data
        return [*_unapproved(home, config, env), *_other_memories(home, config), *_unlisted(home)]
    except (OSError, InvalidInputError) as error:
        return [
            (f"Hermes's files in {home} cannot be checked: {error}.", "Repair the file, then check again.")
        ]


def _unapproved(home: str, config: Any, env: Env) -> Iterator[tuple[str, str]]:
    switches = (config.get("hooks_auto_accept"), env.get("HERMES_ACCEPT_HOOKS"))
    if any(str(value).lower() in ("1", "true", "yes", "on") for value in switches):
        return
    try:
        approvals = json.loads(files.read(os.path.join(home, "shell-hooks-allowlist.json")) or "")[
            "approvals"
        ]
        approved = {(each["event"], each["command"]) for each in approvals}
    except (ValueError, LookupError, TypeError):
        approved = set()
    ours = {
        (event, hook["command"])
        for event in _TIMEOUTS
        if isinstance(hooks := value_at(config, ("hooks", event)), list)
        for hook in hooks
        if hook_mark("hermes") in str(value_at(hook, ("command",)))
    }
    if ours - approved:
        yield "Hermes skips Backstory's hooks, because they are not approved.", _APPROVE


def _other_memories(home: str, config: Any) -> Iterator[tuple[str, str]]:
    provider = value_at(config, ("memory", "provider"))
    if isinstance(provider, str) and provider.strip() not in ("", SERVER):
        yield (
            f"Hermes's memory provider {provider} runs beside Backstory, so a prompt can get both recalls.",
            "To turn it off, run: hermes memory off",
        )
    switches = {"MEMORY.md": "memory_enabled", "USER.md": "user_profile_enabled"}
    if running := [
        switch
        for name, switch in switches.items()
        if value_at(config, ("memory", switch)) is not False and os.path.exists(f"{home}/memories/{name}")
    ]:
        yield (
            "Hermes keeps its own automatic memory beside Backstory, which imports it.",
            "To turn it off, run: "
            + " && ".join(f"hermes config set memory.{each} false" for each in running),
        )


def _unlisted(home: str) -> Iterator[tuple[str, str]]:
    path, users = os.path.join(home, DATABASE), os.path.join(home, USERS)
    if os.path.exists(users) or not os.path.exists(path):
        return
    with opened(path) as db:
        sql = """SELECT source || ':' || user_id FROM sessions WHERE chat_type = 'dm' AND user_id IS NOT NULL
                 GROUP BY 1 ORDER BY count(*) DESC LIMIT 5"""
        found = db.execute(sql).fetchall() if "chat_type" in columns(db, "sessions") else []
    if accounts := [
        str(account) for (account,) in found if str(account).partition(":")[0] not in senders.LOCAL
    ]:
        yield (
            "Backstory is silent on Hermes's chat gateways, because it does not know which account is yours.",
            f"List your own accounts in {users}, one a line; it may be empty. Seen: {', '.join(accounts)}.",
        )


WIRING = Wiring(_hook_files, f"{_APPROVE} Until then it skips them. {_SHARED}")
PROVIDER_WIRING = Wiring(
    _provider_files,
    "Hermes runs one external memory provider: Backstory replaces any other until you disconnect. " + _SHARED,
)
