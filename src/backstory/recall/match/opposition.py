"""Keeping another project's entry away where it goes against the prompt, or this project has its own."""

from collections.abc import Sequence

from backstory.model import Scope
from backstory.recall.match.gates import Scored

# An own entry is on the same subject when it has this share of what the other shares with the prompt.
_SAME_SUBJECT = 0.5


def marked(ranked: Sequence[Scored], passages: Sequence[str], here: Scope, floor: float) -> list[Scored]:
    """The candidates, with an objection to each one from another project that must give way."""
    own = [each for each in ranked if here.project and each.entry.scope.project == here.project]
    return [
        each._replace(objection=each.objection or _objection(each, passages, own))
        if each.score >= floor and each.entry.scope.project not in (None, here.project)
        else each
        for each in ranked
    ]


def _objection(foreign: Scored, passages: Sequence[str], own: Sequence[Scored]) -> str | None:
    from backstory.text.quoting.stance import stance  # slow to import, and seldom needed

    its = stance(foreign.entry.first_line)
    if any(its.conflicts(stance(passage)) for passage in passages):
        return "of another project, and against the prompt"
    for other in own:
        common = sum(weight for term, weight in foreign.shared.items() if term in other.shared)
        is_rival = other.entry.kind in ("preference", "boundary", "decision")
        if (is_rival and common >= _SAME_SUBJECT * sum(foreign.shared.values())) or (
            common and its.conflicts(stance(other.entry.first_line))
        ):
            return f"of another project, and this one has {other.entry.id}"
    return None
