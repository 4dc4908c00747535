"""GitHub Copilot CLI.

Read: `session-state/ID/events.jsonl`, with the title in `workspace.yaml`. Its shapes were seen in real logs, but
for prompts sent in mid-turn. The files of releases before 1.0 name no project, and are tested on invented logs
only.

Turns that `/rewind` cuts from the file are taken back. What a host program gave is not the user's. A sub-agent
whose id is a name or a number is stored as `ID@PARENT`.
"""

import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source, walk
from backstory.model import Env
from backstory.settings import folder

EVENTS = "events.jsonl"


def root(env: Env) -> str:
    return folder(env, "COPILOT_HOME", ".copilot")


def _logs(env: Env) -> Iterator[Source]:
    # Releases before 1.0 kept their sessions under XDG_STATE_HOME where that was set.
    early = os.path.join(folder(env, "XDG_STATE_HOME"), ".copilot")
    roots = dict.fromkeys([root(env), *([early] if env.get("XDG_STATE_HOME") else [])])
    sessions = set()
    for entry in (each for base in roots for each in children(os.path.join(base, "session-state"))):
        if found := source(entry.path if entry.name.endswith(".jsonl") else os.path.join(entry.path, EVENTS)):
            sessions.add(entry.name.removesuffix(".jsonl"))
            yield found
    for base in roots:
        for found in walk(os.path.join(base, "history-session-state"), ".json", depth=0):
            # Named session_<id>_<time>. Resuming one converts it to events.
            if os.path.basename(found.path).removeprefix("session_").rpartition("_")[0] not in sessions:
                yield found


LAYOUT = Layout(
    root,
    _logs,
    lambda session: ["copilot", f"--resume={session}"],
    program="copilot",
    start=lambda prompt: ["copilot", "-i", prompt],
)
