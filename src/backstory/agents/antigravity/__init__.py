"""Google's Antigravity CLI, `agy`.

Read: each conversation's `transcript_full.jsonl`, or else `transcript.jsonl`, whose long fields are cut. The shapes
are those that published transcripts and others' readers agree on. `conversations/` is encrypted or has no published
schema. A title or parent that is recorded after the transcript's last line is missed.
"""

import os
from collections.abc import Iterator

from backstory.agents.kit.layout import Layout, Source, children, source
from backstory.model import Env
from backstory.settings import user_home

FULL = "transcript_full.jsonl"
SHORT = "transcript.jsonl"  # the same steps, with long fields cut


def root(env: Env) -> str:
    return os.path.join(user_home(env), ".gemini", "antigravity-cli")


def _logs(env: Env) -> Iterator[Source]:
    for conversation in children(os.path.join(root(env), "brain")):
        logs = os.path.join(conversation.path, ".system_generated", "logs")
        if found := source(os.path.join(logs, FULL)) or source(os.path.join(logs, SHORT)):
            yield found


LAYOUT = Layout(root, _logs, lambda session: ["agy", "--conversation", session], program="agy")
