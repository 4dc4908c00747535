"""The gates that can stop a scored entry from being handed over, named in plain words for `recall --explain`."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from backstory.memory import feedback
from backstory.model import Entry, Scope
from backstory.settings import Settings
from backstory.text.likeness import say_the_same

FOREIGN_BOOST = 0.10
TAIL = 0.85
TOO_LOW = "below the floor"
SAYS_TOO_LITTLE = "the prompt says too little"
# Stands for the shared words of a match that rests on meaning alone, so that feedback can mark it.
MEANING_ALONE = {"": 1.0}


class Scored(NamedTuple):
    entry: Entry
    score: float
    shared: Mapping[str, float]
    objection: str | None = None  # a gate that only the prompt's text shows, which applies above the floor


def stops(
    ranked: Sequence[Scored],
    here: Scope,
    settings: Settings,
    held: Collection[str],
    dismissed: Mapping[str, feedback.Marked],
) -> list[str | None]:
    """The name of the gate that stops each ranked candidate, or None. `dismissed` is feedback's marks, by entry."""
    gates: list[str | None] = []
    given = [each.entry for each in ranked if each.entry.id in held]
    best = 0.0
    for each in ranked:
        gate = _alone(each, here, settings, dismissed.get(each.entry.id))
        if not gate:
            # One that the session already has still counts as the best, or asking twice would bring the tail.
            best = max(best, each.score)
            gate = _beside(each, best, given)
        if not gate and gates.count(None) >= settings.depth.handed:
            gate = f"past the best {settings.depth.handed}"
        if not gate:
            given.append(each.entry)
        gates.append(gate)
    return gates


def _alone(each: Scored, here: Scope, settings: Settings, marks: feedback.Marked | None) -> str | None:
    if each.score < settings.prompt_min_score:
        return TOO_LOW
    if not each.shared:
        return "no shared word"
    if each.objection:
        return each.objection
    is_foreign = each.entry.scope.project not in (None, here.project)
    if (
        is_foreign
        and settings.prompt_foreign_boost
        and each.score < settings.prompt_min_score + FOREIGN_BOOST
    ):
        return f"{TOO_LOW} for another project"
    if marks is not None and feedback.rests_on(marks, each.shared):
        return "marked as not relevant"
    return None


def _beside(each: Scored, best: float, given: Sequence[Entry]) -> str | None:
    if each.entry in given:
        return "already handed over"
    if each.score < TAIL * best:
        return "far behind the best"
    twin = next((other for other in given if say_the_same(other.text, each.entry.text)), None)
    return f"nearly the same as {twin.id}" if twin else None
