"""ZCode. The desktop app and the command line share one folder.

Read: `db/db.sqlite`, without rewound turns and ZCode's own reminders, and `memories/projects/*/memory/`. The shapes
come from its design documents and source.
"""

import json
import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source, walk
from backstory.model import Env
from backstory.settings import user_home


def root(env: Env) -> str:
    return os.path.join(user_home(env), ".zcode")


def config_path(env: Env) -> str:
    return os.path.join(root(env), "cli", "config.json")


def setting(env: Env, *keys: str) -> object:
    """None where the file or the key is missing or unreadable; `agents` reports a file that does not parse."""
    try:
        with open(config_path(env), "rb") as file:
            value = json.load(file)
        for key in keys:
            value = value[key]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return value


def _logs(env: Env) -> Iterator[Source]:
    named = (
        os.path.join(root(env), "cli", "db", "db.sqlite"),
        setting(env, "storage", "sessionDbPath"),
        env.get("ZCODE_SESSION_DB"),
        env.get("ZCODE_SESSION_DB_PATH"),
    )
    paths = (
        os.path.abspath(user_home(env) + each[1:] if each.startswith("~/") else each)
        for each in named
        if isinstance(each, str) and each
    )
    for path in dict.fromkeys(paths):
        if found := source(path, f"{os.path.realpath(path)}-wal"):
            yield found


def _memory_files(env: Env) -> Iterator[Source]:
    for project in children(os.path.join(root(env), "cli", "memories", "projects")):
        yield from walk(os.path.join(project.path, "memory"), ".md", depth=0)


LAYOUT = Layout(root, _logs, lambda session: ["zcode", "--resume", session], _memory_files, "zcode")
