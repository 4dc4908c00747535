"""Finding the directory that an MCP call without `cwd` is about. Editors start the server outside the workspace."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from backstory import settings as configuration
from backstory.agents import exclusions
from backstory.app.tools.calling import Caller
from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.projects import identity

_Call = Callable[[str, Mapping[str, Any], Caller], str]

# The variable in which each agent names the directory that it was started in.
_VARIABLES = {
    "claude-code": "CLAUDE_PROJECT_DIR",
    "gemini": "GEMINI_PROJECT_DIR",
    "cursor": "CURSOR_PROJECT_DIR",
}
_GIVE_CWD = "Call again with `cwd`, the absolute path of the folder that you work in."


def placed(call: _Call, env: Env) -> _Call:
    """Wraps a tool call: fills in `cwd`, asks for it where it is in doubt, and refuses what is excluded."""

    def checked(name: str, arguments: Mapping[str, Any], caller: Caller) -> str:
        settings, given = configuration.load(env), arguments.get("cwd")
        open_now = caller.roots() if not given or settings.exclude_directories else []
        found = _workspaces(env, caller.agent, open_now)
        for directory in (os.getcwd(), *found, *open_now, given):
            exclusions.refuse(settings, caller.agent, directory)
        if given or settings.domain or "cwd" not in arguments:
            return call(name, arguments, caller)
        if len(found) == 1:
            return call(name, {**arguments, "cwd": found[0]}, caller)
        doubt = "Several projects are open." if found else "Backstory cannot tell which project is open."
        if any(map(arguments.get, ("everywhere", "domain", "supersedes", "all_projects", "session", "id"))):
            return call(name, arguments, caller)
        if name == "remember":
            raise InvalidInputError(f"Nothing was saved. {doubt} {_GIVE_CWD}")
        if found:
            raise InvalidInputError(f"{doubt} {_GIVE_CWD}")
        return f"{call(name, arguments, caller)}\n{doubt} {_GIVE_CWD}"

    return checked


def _workspaces(env: Env, agent: str | None, roots: list[str]) -> list[str]:
    """A directory in each project that the caller may be working in."""
    # An agent that was started by another inherits that one's variables.
    own = [env.get(name, "") for each, name in _VARIABLES.items() if agent in (each, None)]
    named = _by_project(env, own)
    if listed := _by_project(env, roots) or _by_project(env, _editor_folders(env, agent)):
        # Folders that were added to a session are roots too.
        return [named[each] for each in named if each in listed] or list(listed.values())
    if found := named or _by_project(env, [os.getcwd()]):
        return list(found.values())
    # Claude Code starts the server where the session runs, so a session in the home folder is really there.
    return [os.getcwd()] if agent == "claude-code" else []


def _editor_folders(env: Env, agent: str | None) -> list[str]:
    """The folders of Cursor's window, which it joins with commas."""
    folders = env.get("WORKSPACE_FOLDER_PATHS", "") if agent in ("cursor", None) else ""
    return [folders] if os.path.isdir(folders) else [each.strip() for each in folders.split(",")]


def _by_project(env: Env, directories: list[str]) -> dict[str, str]:
    """The directories that can be workspaces, by the main folder of their projects."""
    places = {
        each: identity.locate(each) for each in directories if os.path.isabs(each) and os.path.isdir(each)
    }
    return {place.path: each for each, place in places.items() if _is_workspace(env, place)}


def _is_workspace(env: Env, place: identity.Place) -> bool:
    """False for where programs start by default: the home folder, what is above it, and their own folders."""
    folder, home = Path(place.path), Path(configuration.user_home(env)).resolve()
    if folder == folder.parent or home.is_relative_to(folder):
        return False
    if place.git_dir:
        return True
    if folder.is_relative_to(home):
        top = folder.relative_to(home).parts[0]
        return not top.startswith(".") and top not in ("AppData", "Library")
    programs = ("/Applications", "/usr/share", "/usr/lib", env.get("SYSTEMROOT"), env.get("PROGRAMFILES"))
    return not any(folder.is_relative_to(each) for each in programs if each)
