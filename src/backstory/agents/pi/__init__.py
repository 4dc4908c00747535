"""Pi."""

import json
import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, walk
from backstory.model import Env
from backstory.settings import folder, user_home

_SESSION_FOLDER = "PI_CODING_AGENT_SESSION_DIR"


def root(env: Env) -> str:
    return folder(env, "PI_CODING_AGENT_DIR", ".pi", "agent")


def _configured_folder(env: Env) -> str | None:
    """A relative `sessionDir` lies in each project, where it cannot be found."""
    try:
        with open(os.path.join(root(env), "settings.json"), "rb") as file:
            path = json.load(file)["sessionDir"]
        path = user_home(env) + path[1:] if path.startswith("~/") else path
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return os.path.normpath(path) if os.path.isabs(path) else None


def _logs(env: Env) -> Iterator[Source]:
    moved = folder(env, _SESSION_FOLDER) if env.get(_SESSION_FOLDER) else None
    for each in dict.fromkeys([os.path.join(root(env), "sessions"), _configured_folder(env), moved]):
        if each:
            yield from walk(each, ".jsonl", depth=1)


LAYOUT = Layout(root, _logs, lambda session: ["pi", "--session", session], program="pi")
