"""Reading what a hook handed over from the text that it printed, as the agent would see it."""

import json
import re
from typing import NamedTuple

from benchmarks.history.engine import Engine, Output, count_tokens
from benchmarks.history.labels import LOGGED_PROJECT, History
from benchmarks.history.timeline import START, Hook

_STEP_ID = re.compile(r"\b(?:trn|act)_[0-9a-f]{4,}\b")
_ENTRY_ID = re.compile(r"\bent_[0-9a-f]{4,}\b")
# So many letters and digits in a row make a quotation, whatever became of the marks and spaces between them.
_QUOTED_CHARS = 16


class Reply(NamedTuple):
    hook: Hook
    text: str
    tokens: int
    sessions: dict[str, float | None]  # the other sessions that it quotes, with their scores if they have any
    entries: dict[str, float | None]  # by key
    quiet: str | None  # why it has no text
    gates: dict[str, str]  # if asked for: what became of each entry that the prompt was compared with

    @property
    def earlier_tokens(self) -> int:
        """The tokens of a brief's sections that quote a session. Any other reply that quotes one counts whole."""
        if not self.sessions or self.hook.event != START:
            return self.tokens if self.sessions else 0
        return sum(
            count_tokens(part) for part in re.split(r"(?m)^(?=# )", self.text) if _STEP_ID.search(part)
        )


def read(history: History, engine: Engine, hook: Hook, output: Output) -> Reply:
    given = json.loads(output.printed).get("hookSpecificOutput", {}) if output.printed else {}
    text = "\n".join(filter(None, map(given.get, ("permissionDecisionReason", "additionalContext"))))
    sessions: dict[str, float | None] = {}
    for step_id in _STEP_ID.findall(text):
        step = engine.quotable(step_id)
        if (
            step
            and step.session_id != hook.prompt.session_id
            and any(quotes(text, each) for each in step.texts)
        ):
            sessions.setdefault(history.sessions[step.session_id], output.scores.get(step_id))
    entries = {
        key: output.scores.get(entry_id)
        for named in _ENTRY_ID.findall(text)
        for entry_id, key in engine.keys.items()
        if entry_id.startswith(named)
    }
    text = text.replace(engine.scratch.moved(LOGGED_PROJECT), LOGGED_PROJECT)
    return Reply(hook, text, count_tokens(text) if text else 0, sessions, entries, output.quiet, {})


def quotes(reply: str, original: str) -> bool:
    """Whether a reply holds a piece of a text, or all of a short one."""
    reply, original = (re.sub(r"[\W_]+", "", each.casefold()) for each in (reply, original))
    size = min(_QUOTED_CHARS, len(original))
    return size > 0 and any(reply[start : start + size] in original for start in range(len(reply) - size + 1))
