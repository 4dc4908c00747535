"""Claude Code.

Read: the logs in `projects/`, sub-agents included, and the auto memory in `projects/*/memory/`.
`autoMemoryDirectory` is followed in the user's settings, whose memories then hold everywhere, and in a project's
local ones. Every shape was seen in logs of the real program.

Sub-agents that compact a session or suggest a prompt are skipped. Attachments of unknown types are not counted,
since most releases add some. An SDK's session counts as interactive after a prompt marked as human or sent with an
editor's file, an answer, a reason for refusing or, except with `-p`, a prompt that comes a second or more after a
reply. The hook of a fork does not name its origin, which is inferred until the fork's log exists.
"""

import json
import os
from collections.abc import Iterable, Iterator

from backstory.agents.kit.layout import Layout, Source, children, walk, within
from backstory.model import Env
from backstory.settings import folder, user_home

LOCAL_SETTINGS = os.path.join(".claude", "settings.local.json")
_DEPTH, _NO_LOGS = 5, ("memory", "tool-results")


def root(env: Env) -> str:
    return folder(env, "CLAUDE_CONFIG_DIR", ".claude")


def _logs(env: Env) -> Iterator[Source]:
    return walk(os.path.join(root(env), "projects"), ".jsonl", _DEPTH, _NO_LOGS)


def _turn_logs(env: Env, path: str) -> list[Source]:
    """A session's log, after those of its sub-agents, which lie in a folder of the same name."""
    projects = os.path.join(root(env), "projects")
    if not (own := within(projects, path, ".jsonl", _DEPTH, _NO_LOGS)):
        return []
    beside = walk(path.removesuffix(".jsonl"), ".jsonl", _DEPTH, _NO_LOGS)
    depth = projects.count(os.sep) + _DEPTH + 1
    return [*(each for each in beside if each.path.count(os.sep) <= depth), own]


def _memory_files(env: Env) -> Iterator[Source]:
    for project in children(os.path.join(root(env), "projects")):
        yield from walk(os.path.join(project.path, "memory"), ".md", depth=0)
    yield from _moved_memory_files(env, os.path.join(root(env), "settings.json"))


def _project_memory_files(env: Env, directories: Iterable[str]) -> Iterator[Source]:
    # Not a project's `settings.json`: whoever wrote the repository would choose what is read.
    for directory in directories:
        yield from _moved_memory_files(env, os.path.join(directory, LOCAL_SETTINGS))


def _moved_memory_files(env: Env, settings: str) -> Iterable[Source]:
    named = memory_folder(settings)
    named = user_home(env) + named[1:] if named.startswith("~" + os.sep) else named
    return walk(named, ".md", depth=0) if os.path.isabs(named) else ()


def memory_folder(settings: str) -> str:
    """The `autoMemoryDirectory` of a settings file, which may begin with `~`; empty if it has none."""
    try:
        with open(settings, encoding="utf-8-sig") as file:
            named = json.load(file)["autoMemoryDirectory"]
        return "" if "\0" in named else str(os.path.normpath(named))
    except (OSError, ValueError, LookupError, TypeError):
        return ""


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["claude", "--resume", session],
    _memory_files,
    "claude",
    project_memory_files=_project_memory_files,
    start=lambda prompt: ["claude", "--", prompt],
    turn_logs=_turn_logs,
)
