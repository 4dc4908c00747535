"""Codex CLI."""

import os

from backstory.agents.kit.layout import Layout, Source, source, walk
from backstory.model import Env
from backstory.settings import folder

TITLES = "session_index.jsonl"


def root(env: Env) -> str:
    return folder(env, "CODEX_HOME", ".codex")


def rollouts(codex_home: str) -> list[Source]:
    """All logs by name, which is by time: a rewind's file comes after the one it builds on."""
    found = {
        each.path: each
        for name in ("sessions", "archived_sessions")
        for each in walk(os.path.join(codex_home, name), (".jsonl", ".jsonl.zst"), depth=3)
    }
    # Where a log is there both plain and compressed, the plain one is current.
    current = [each for path, each in found.items() if not (path.endswith(".zst") and path[:-4] in found)]
    return sorted(current, key=lambda each: each.path.rpartition(os.sep)[2])


def _logs(env: Env) -> list[Source]:
    titles = source(os.path.join(root(env), TITLES))
    return rollouts(root(env)) + ([titles] if titles else [])


def _memory_files(env: Env) -> list[Source]:
    paths = (os.path.join(root(env), "memories", name) for name in ("MEMORY.md", "memory_summary.md"))
    return [found for path in paths if (found := source(path))]


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["codex", "resume", session],
    _memory_files,
    "codex",
    start=lambda prompt: ["codex", prompt],
)
