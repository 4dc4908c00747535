"""Hermes Agent.

Read: `state.db`, `MEMORY.md` and `USER.md`, in its home and in each profile, and never `.env`. Summaries were seen
in a real database; the other shapes, and all about gateways, come from its source. `--query` runs are not marked,
so they count as interactive. Where a gateway loads a skill before a message, nothing marks where the skill ends, so
the whole is a note.
"""

import os

from backstory.agents.kit.layout import Layout, Source, children, source
from backstory.model import Env
from backstory.settings import folder
from backstory.system import IS_WINDOWS

DATABASE = "state.db"
USERS = "backstory-users.txt"  # the user's own accounts on chat gateways
DOMAIN = "personal:hermes"


def root(env: Env) -> str:
    if IS_WINDOWS and not env.get("HERMES_HOME"):
        return os.path.join(folder(env, "LOCALAPPDATA", "AppData", "Local"), "hermes")
    return folder(env, "HERMES_HOME", ".hermes")


def _homes(env: Env) -> list[str]:
    """Each profile is a complete home."""
    return [root(env), *(profile.path for profile in children(os.path.join(root(env), "profiles")))]


def _logs(env: Env) -> list[Source]:
    paths = ((os.path.join(home, DATABASE), os.path.join(home, USERS)) for home in _homes(env))
    return [found for path, users in paths if (found := source(path, f"{path}-wal", users))]


def _memory_files(env: Env) -> list[Source]:
    paths = (
        os.path.join(home, "memories", name) for home in _homes(env) for name in ("MEMORY.md", "USER.md")
    )
    return [found for path in paths if (found := source(path))]


LAYOUT = Layout(root, _logs, lambda session: ["hermes", "--resume", session], _memory_files, "hermes")
