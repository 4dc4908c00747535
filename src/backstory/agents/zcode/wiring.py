"""ZCode's configuration."""

import os
from typing import Any

from backstory.agents.kit.config import (
    HOOK_SECONDS,
    SERVER,
    Add,
    ConfigFile,
    Edit,
    Launcher,
    OwnedFile,
    Put,
    Wiring,
    hook_mark,
    skill_file,
)
from backstory.agents.zcode import LAYOUT, config_path, root, setting
from backstory.model import Env
from backstory.system import IS_WINDOWS

_TIMEOUTS = {"SessionStart": HOOK_SECONDS, "UserPromptSubmit": HOOK_SECONDS, "Stop": 3}


def _handler(launcher: Launcher) -> dict[str, Any]:
    if IS_WINDOWS:  # only a shell can run a batch file
        return {"type": "command", "command": launcher.hook("zcode", "cmd")}
    return {"type": "process", "command": launcher.path, "args": hook_mark("zcode").split()}


def _files(env: Env, launcher: Launcher) -> list[ConfigFile | OwnedFile]:
    edits: list[Edit] = [Put("hooks", ("hooks", "enabled"), True, shared=True)]
    for event, seconds in _TIMEOUTS.items():
        group = {"hooks": [{**_handler(launcher), "timeoutMs": seconds * 1000}]}
        edits.append(Add("hooks", ("hooks", "events", event), group, hook_mark("zcode")))
    edits.append(Put("mcp", ("mcp", "servers", SERVER), {"type": "stdio", **launcher.server}))
    return [ConfigFile(config_path(env), "json", edits), skill_file(os.path.join(root(env), "skills"))]


def findings(env: Env) -> list[tuple[str, str]]:
    found = []
    path = config_path(env)
    if "--hook" in str(setting(env, "hooks", "events")) and setting(env, "hooks", "enabled") is not True:
        found.append(("ZCode's hooks are switched off.", f"Set hooks.enabled to true in {path}."))
    is_off = setting(env, "features", "memory") is False or setting(env, "memory", "use") is False
    if not is_off and any(LAYOUT.memory_files(env)):
        problem = "ZCode keeps a memory of its own, so the model can get the same note twice."
        found.append((problem, f"Set features.memory to false in {path}. Backstory has imported its notes."))
    return found


WIRING = Wiring(_files, "ZCode has one switch for hooks, so any others in its config.json now run as well.")
