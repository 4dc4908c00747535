"""Claude Code."""

import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, walk
from backstory.model import Env
from backstory.settings import folder


def root(env: Env) -> str:
    return folder(env, "CLAUDE_CONFIG_DIR", ".claude")


def _logs(env: Env) -> Iterator[Source]:
    return walk(os.path.join(root(env), "projects"), ".jsonl", depth=5, skip=("memory", "tool-results"))


def _memory_files(env: Env) -> Iterator[Source]:
    for project in children(os.path.join(root(env), "projects")):
        yield from walk(os.path.join(project.path, "memory"), ".md", depth=0)


LAYOUT = Layout(root, _logs, lambda session: ["claude", "--resume", session], _memory_files, "claude")
