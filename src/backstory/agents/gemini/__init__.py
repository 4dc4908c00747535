"""Gemini CLI.

Read: `tmp/*/chats/`; `tmp/*/logs.json`, which alone shows that a session was interactive; the section of added
memories in `GEMINI.md`; and `tmp/*/memory/`. Shell commands and summaries were seen in real logs. The shapes of
answers, plan feedback and steering come from Gemini's source.

An early session whose folder is only a hash has no project, unless `projects.json` or the log names it. A summary
is kept only in the `<state_snapshot>` form, or from a log of 0.61.
"""

import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source, walk
from backstory.model import Env
from backstory.settings import folder

TYPED_PROMPTS = "logs.json"  # only interactive runs write to it


def root(env: Env) -> str:
    return os.path.join(folder(env, "GEMINI_CLI_HOME"), ".gemini")


def _project_folders(env: Env) -> list[str]:
    # In the macOS sandbox, Gemini keeps its sessions in the cache.
    sandboxed = os.path.join(folder(env, "GEMINI_CLI_HOME"), ".cache", ".gemini")
    return [each.path for base in (root(env), sandboxed) for each in children(os.path.join(base, "tmp"))]


def _logs(env: Env) -> Iterator[Source]:
    for project in _project_folders(env):
        chats = {
            each.path: each for each in walk(os.path.join(project, "chats"), (".json", ".jsonl"), depth=1)
        }
        # Resuming a .json copies it into a .jsonl.
        yield from (each for path, each in chats.items() if path + "l" not in chats)
        if prompts := source(os.path.join(project, TYPED_PROMPTS)):
            yield prompts


def _memory_files(env: Env) -> Iterator[Source]:
    if everywhere := source(os.path.join(root(env), "GEMINI.md")):
        yield everywhere
    for project in _project_folders(env):
        yield from walk(os.path.join(project, "memory"), ".md", depth=0)


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["gemini", "--resume", session],
    _memory_files,
    "gemini",
    start=lambda prompt: ["gemini", "-i", prompt],
)
