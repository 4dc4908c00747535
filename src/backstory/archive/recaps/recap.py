"""A session's recap: what it was for and where it ended, in its own words.

It is derived whenever it is asked for, from the two ends of the session, so it holds nothing that was erased.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from backstory.archive.recaps import decisions, ending, work
from backstory.archive.recaps.quotation import Quotation
from backstory.model import Session, Step
from backstory.store.archive import outline
from backstory.store.database import Store
from backstory.text.phrasing import goal as goals

__all__ = ["Quotation", "Recap", "of"]

_LAST_TURNS, _LAST_STEPS = 40, 30
_MOST_DECISIONS, _MOST_FILES = 4, 12


class Recap(NamedTuple):
    session: Session
    goal: Quotation | None
    outcome: Quotation | None
    left: Quotation | None
    decisions: tuple[Quotation, ...]  # the latest few, in order
    ended_on: Quotation | None  # the last request of substance, when the subject has changed
    branch: str | None  # the last one that the session made or published, or else the one it began on
    files: tuple[str, ...]  # the most edited first, relative to the repository
    commits: tuple[str, ...]  # a hash and a subject each, in order
    pull_requests: tuple[str, ...]  # URLs
    failure: Quotation | None  # the telling line of a command that has not passed since


def of(store: Store, session: Session) -> Recap:
    chosen = goals.choose(outline.first_turns(store, session.number, goals.TURNS_READ))
    goal = ending.quote(*chosen) if chosen else None
    turns = outline.last_turns(store, session.number, _LAST_TURNS)
    last = outline.last_steps(store, session.number, _LAST_STEPS)
    deeds = outline.deeds(store, session.number)
    checkouts = outline.checkouts(store, session.project) if session.project else []

    left = ending.left(turns)
    ended_on = ending.ended_on(turns, goal)
    if left and goal and left.turn == goal.turn:
        left = None
    if left and ended_on and left.turn == ended_on.turn:
        ended_on = None
    quoted = {each.turn for each in (goal, left, ended_on) if each}
    decided = (each for each in decisions.latest_first(turns) if each.turn not in quoted)
    return Recap(
        session=session,
        goal=goal,
        outcome=ending.outcome(turns, last),
        left=left,
        decisions=tuple(islice(decided, _MOST_DECISIONS))[::-1],
        ended_on=ended_on,
        branch=work.branch(deeds) or session.branch,
        files=tuple(work.files(deeds, session.cwd, checkouts)[:_MOST_FILES]),
        commits=tuple(work.commits(deeds)),
        pull_requests=tuple(work.pull_requests(deeds)),
        failure=_open_failure(last),
    )


def _open_failure(last: Sequence[Step]) -> Quotation | None:
    actions = [step for step in last if step.role == "action"]
    if actions and (step := actions[-1]).failure:
        return Quotation(step.id, step.failure, step.at, step.text)
    return None
