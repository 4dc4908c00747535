"""Codex CLI.

Read: the logs in `sessions/` and `archived_sessions/`, also compressed, the titles in `session_index.jsonl`, and
`memories/`. The shapes of answers and of commands' arguments come from Codex's source; the rest were seen in real
logs. An answer that is marked secret is not kept.

A review thread is a sub-agent of the thread that it reviews. An SDK's thread counts as interactive once a prompt
comes a second or more after a reply. Turns imported from Claude Code are skipped, unless that log was deleted
before it was read. The copies that release 0.1.0 stored become notes, and are purged with their originals.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from backstory.agents.kit.layout import Layout, Source, children, source, walk, within
from backstory.model import Env
from backstory.settings import folder

TITLES = "session_index.jsonl"
_SUFFIXES = (".jsonl", ".jsonl.zst")


def root(env: Env) -> str:
    return folder(env, "CODEX_HOME", ".codex")


def rollouts(codex_home: str) -> list[Source]:
    """All logs by name, which is by time: a rewind's file comes after the one it builds on."""
    folders = (os.path.join(codex_home, name) for name in ("sessions", "archived_sessions"))
    return _in_order(each for place in folders for each in walk(place, _SUFFIXES, depth=3))


def _in_order(listed: Iterable[Source]) -> list[Source]:
    found = {each.path: each for each in listed}
    # Where a log is there both plain and compressed, the plain one is current.
    current = [each for path, each in found.items() if not (path.endswith(".zst") and path[:-4] in found)]
    return sorted(current, key=lambda each: each.path.rpartition(os.sep)[2])


def _logs(env: Env) -> list[Source]:
    return rollouts(root(env)) + _titles(env)


def _titles(env: Env) -> list[Source]:
    return list(filter(None, [source(os.path.join(root(env), TITLES))]))


def _turn_logs(env: Env, path: str) -> list[Source]:
    """A session's log, and those begun on its day or the last two. No name shows which are its sub-agents'."""
    sessions = os.path.join(root(env), "sessions")
    if not within(sessions, path, ".jsonl", depth=3):
        return []
    days = {os.path.dirname(path), *islice(_latest_first(sessions, depth=3), 2)}
    return _in_order(each for day in sorted(days) for each in walk(day, _SUFFIXES, depth=0)) + _titles(env)


def _latest_first(top: str, depth: int) -> Iterator[str]:
    """The folders that lie `depth` levels down, where the levels are year, month and day."""
    for entry in reversed(children(top)):
        if entry.is_dir():
            yield from _latest_first(entry.path, depth - 1) if depth > 1 else [entry.path]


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
    turn_logs=_turn_logs,
)
