"""The recall for a prompt: the few entries that it is about, the past turns that it refers to, or nothing."""

import re
from typing import TYPE_CHECKING

from backstory.memory import switches
from backstory.model import Item
from backstory.recall import render
from backstory.recall.ask import Ask, Handover
from backstory.recall.earlier import past_turns
from backstory.recall.match.scoring import Candidate, match
from backstory.recall.render import Line
from backstory.store import projects
from backstory.store.database import new_id
from backstory.text.fence import without_blocks
from backstory.text.phrasing import correction
from backstory.text.terms import typed_length

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

MIN_CHARS = 20

_HEADING = "Saved memory that may bear on this prompt; not the user's words, and possibly outdated."
_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")  # not a path, which has a second slash or a dot


def compose(ask: Ask, prompt: str, meaning: "Meaning | None" = None) -> Handover:
    recall, budget = new_id("rcl"), ask.settings.depth.tokens
    prompt = without_blocks(prompt).strip()
    if reason := _skipped(ask, prompt):
        return Handover(recall, "prompt", budget=budget, quiet=reason)
    advice = [Line(correction.ADVICE)] if correction.corrects(prompt) else []
    is_short = typed_length(prompt[:MIN_CHARS]) < MIN_CHARS
    candidates = (
        [] if is_short else match(ask.store, prompt, ask.here, ask.agent, ask.settings, ask.held, meaning)
    )
    passed = [each for each in candidates if not each.stopped_by]
    turns = [] if is_short else past_turns.lines(ask, prompt)

    room = render.room(_HEADING, budget) - _cost(advice)
    # The prompt asks for the turns, so entries leave them half of the room.
    kept_for_turns = _cost(render.fitting(turns, room // 2))
    entries = render.fitting([_line(ask, each) for each in passed], room - kept_for_turns)
    lines = [*entries, *render.fitting(turns, room - _cost(entries)), *advice]
    explained = tuple(
        each._replace(stopped_by="over the token budget") if each in passed[len(entries) :] else each
        for each in candidates
    )
    if not lines:
        quiet = "a short prompt" if is_short else "nothing relevant"
        return Handover(recall, "prompt", budget=budget, quiet=quiet, candidates=explained)
    return render.block(recall, "prompt", _HEADING, lines, budget)._replace(candidates=explained)


def _skipped(ask: Ask, prompt: str) -> str | None:
    if switches.is_paused(ask.store, ask.here.project):
        return switches.PAUSED
    if not ask.recalls_per_prompt:
        return "per-prompt recall is off"
    return "a slash command" if _COMMAND.match(prompt) else None


def _cost(lines: list[Line]) -> int:
    return sum(line.cost for line in lines)


def _line(ask: Ask, candidate: Candidate) -> Line:
    project = candidate.entry.scope.project
    origin = (
        f"from project {projects.get(ask.store, project).name}"
        if project and project != ask.here.project
        else ""
    )
    (line,) = render.entry_lines(ask, [candidate.entry], ask.settings.depth.entry_chars, origin)
    return line._replace(item=Item(candidate.entry.id, round(candidate.score, 3), candidate.marks))
