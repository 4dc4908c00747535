"""Grok Build.

Read: each session's `updates.jsonl`, `summary.json` and compaction checkpoints, or else its `chat_history.jsonl`,
which has no times; and `memory/` and `memory-v2/`. The shapes come from its guide and public copies of its source.
Other programs use its folder too, so it counts as installed once `sessions/` exists.
"""

import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source, walk
from backstory.model import Env
from backstory.settings import folder

UPDATES, HISTORY, SUMMARY = "updates.jsonl", "chat_history.jsonl", "summary.json"


def root(env: Env) -> str:
    return folder(env, "GROK_HOME", ".grok")


def _sessions(env: Env) -> str:
    return os.path.join(root(env), "sessions")


def _logs(env: Env) -> Iterator[Source]:
    for group in children(_sessions(env)):
        for session in children(group.path):
            updates, history, summary = (
                os.path.join(session.path, each) for each in (UPDATES, HISTORY, SUMMARY)
            )
            if found := source(updates, summary) or source(history, summary):
                yield found


def _memory_files(env: Env) -> Iterator[Source]:
    # The rest are logs of sessions and observations that Grok has yet to digest.
    yield from walk(os.path.join(root(env), "memory"), "MEMORY.md", depth=1)
    second = os.path.join(root(env), "memory-v2")
    workspaces = (each.path for each in children(os.path.join(second, "workspaces")))
    for scope in (os.path.join(second, "global"), *workspaces):
        yield from walk(os.path.join(scope, "topics"), ".md", depth=0)


# Unrelated programs are also called `grok` and use ~/.grok, so only its sessions show that this one is installed.
LAYOUT = Layout(_sessions, _logs, lambda session: ["grok", "--resume", session], _memory_files)
