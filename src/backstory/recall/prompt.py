"""What a prompt brings: the few entries that it is about, or nothing."""

import re
from typing import TYPE_CHECKING

from backstory.model import Item
from backstory.recall import render
from backstory.recall.ask import Ask, Handover
from backstory.recall.match import Candidate, match
from backstory.recall.render import Line
from backstory.store import projects
from backstory.store.database import new_id
from backstory.text.fence import without_blocks
from backstory.text.terms import typed_length

if TYPE_CHECKING:
    from backstory.recall.meaning import Meaning

MIN_CHARS = 20

_HEADING = "Saved memory that may bear on this prompt; not the user's words, and possibly outdated."
_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")  # not a path, which has a second slash or a dot


def compose(ask: Ask, prompt: str, meaning: "Meaning | None" = None) -> Handover:
    recall, budget = new_id("rcl"), ask.settings.depth.tokens
    prompt = without_blocks(prompt).strip()
    if reason := _skipped(ask, prompt):
        return Handover(recall, "prompt", budget=budget, quiet=reason)
    candidates = match(ask.store, prompt, ask.here, ask.agent, ask.settings, ask.held, meaning)
    passed = [each for each in candidates if not each.stopped_by]
    lines = render.fitting([_line(ask, each) for each in passed], render.room(_HEADING, budget))
    explained = tuple(
        each._replace(stopped_by="over the token budget") if each in passed[len(lines) :] else each
        for each in candidates
    )
    if not lines:
        return Handover(recall, "prompt", budget=budget, quiet="nothing relevant", candidates=explained)
    return render.block(recall, "prompt", _HEADING, lines, budget)._replace(candidates=explained)


def _skipped(ask: Ask, prompt: str) -> str | None:
    if not ask.recalls_per_prompt:
        return "per-prompt recall is off"
    if _COMMAND.match(prompt):
        return "a slash command"
    return "a short prompt" if typed_length(prompt[:MIN_CHARS]) < MIN_CHARS else None


def _line(ask: Ask, candidate: Candidate) -> Line:
    project = candidate.entry.scope.project
    origin = (
        f"from project {projects.get(ask.store, project).name}"
        if project and project != ask.here.project
        else ""
    )
    line = render.entry_line(candidate.entry, ask.settings.depth.entry_chars, origin)
    return line._replace(item=Item(candidate.entry.id, round(candidate.score, 3), candidate.marks))
