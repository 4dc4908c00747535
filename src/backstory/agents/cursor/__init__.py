"""Cursor: the editor and the `cursor-agent` command."""

import os
import sys
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source, walk
from backstory.model import Env
from backstory.settings import folder, user_home

DATABASE = "state.vscdb"
TRANSCRIPTS = "agent-transcripts"


def root(env: Env) -> str:
    return folder(env, "CURSOR_CONFIG_DIR", ".cursor")


def editor_roots(env: Env, platform: str = sys.platform) -> list[str]:
    if platform == "darwin":
        bases = [os.path.join(user_home(env), "Library", "Application Support")]
    elif platform == "win32":
        bases = [folder(env, "APPDATA", "AppData", "Roaming")]
    else:
        bases = [folder(env, "XDG_CONFIG_HOME", ".config")]
    if env.get("WSL_DISTRO_NAME"):
        # The editor runs on Windows. WSL appends that side's PATH, which shows the user's own profile.
        profiles = (entry.partition("/AppData/") for entry in env.get("PATH", "").split(":"))
        bases += dict.fromkeys(f"{profile}/AppData/Roaming" for profile, found, _ in profiles if found)
    return [os.path.join(base, "Cursor", "User") for base in bases]


def _logs(env: Env) -> Iterator[Source]:
    for editor in editor_roots(env):
        workspaces = [each.path for each in children(os.path.join(editor, "workspaceStorage"))]
        for storage in (os.path.join(editor, "globalStorage"), *workspaces):
            path = os.path.join(storage, DATABASE)
            if found := source(path, f"{path}-wal"):
                yield found
    for project in children(os.path.join(root(env), "projects")):
        yield from walk(os.path.join(project.path, TRANSCRIPTS), (".jsonl", ".txt"), depth=2)


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["cursor-agent", "--resume", session],
    program="cursor-agent",
    start=lambda prompt: ["cursor-agent", prompt],
)
