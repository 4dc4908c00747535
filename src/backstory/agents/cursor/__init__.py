"""Cursor: the editor and the `cursor-agent` command.

Read: the editor's `state.vscdb` files, and the command's `projects/*/agent-transcripts/`. The storage is
undocumented. Its shapes are those that others report for editor 3.19 to 3.25 and CLI 2026.07 to 2026.09. None of
them shows where a reason for refusing or a background command's exit code is kept.

Transcripts do not mark `-p` runs or rewinds. One has no project if its `meta.json` is gone and its folder's name
fits no single directory. From WSL, the Windows profile is found if it is on the PATH.
"""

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
