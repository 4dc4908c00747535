"""A session's recap: what it was for and where it ended, in its own words.

It is derived whenever it is asked for, from the two ends of the session, so it holds nothing that was erased.
"""

from itertools import islice
from typing import NamedTuple

from backstory.archive.recaps import decisions, ending, failure, work
from backstory.archive.recaps import outcome as outcomes
from backstory.archive.recaps.quotation import Quotation, quote
from backstory.model import Session
from backstory.store.archive import corrections, outline
from backstory.store.archive.corrections import Correction
from backstory.store.database import Store
from backstory.text.phrasing import goal as goals
from backstory.text.phrasing import request, substance

__all__ = ["CORRECTED", "Quotation", "Recap", "derived", "lineage", "of", "outcome"]

CORRECTED = "corrected by the user"

_LAST_TURNS, _LAST_STEPS = 40, 30
_LONGEST_LINEAGE = 6
_MOST_DECISIONS, _MOST_FILES = 4, 12
_MANY_EDITS = 5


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
    since: Quotation | None = None  # the last reply after the outcome, such as "Pushed as 1c9f791."
    began_with: Quotation | None = None  # the opening request, when the goal came up later
    main_work: Quotation | None = None  # the report of the most edits, when the outcome is about fewer
    correction: Correction | None = None  # the user marked it as wrong


def of(store: Store, session: Session) -> Recap:
    """The recap to show or hand over. Of one that the user marked as wrong, only the correction is left."""
    if correction := corrections.of(store, session):
        return Recap(
            session, None, None, None, (), None, session.branch, (), (), (), None, correction=correction
        )
    return derived(store, session)


def derived(store: Store, session: Session) -> Recap:
    """The recap as the session's steps give it, whatever the user has said of it."""
    goal, began_with = _goal(store, session)
    turns = outline.last_turns(store, session.number, _LAST_TURNS)
    last = outline.last_steps(store, session.number, _LAST_STEPS)
    checkouts = outline.checkouts(store, session.project) if session.project else []
    deeds = work.in_project(outline.deeds(store, session.number), session.cwd, checkouts)
    edits = [deed.position for deed in outline.edits(deeds)]

    result = outcomes.of(turns, last, edits)
    left = ending.left(turns, last)
    if left and any(each and (each.turn, each.text) == (left.turn, left.text) for each in (goal, result)):
        left = None
    if left and result and left.turn == result.turn and result.text.endswith(left.text):
        result = result._replace(text=result.text.removesuffix(left.text).rstrip("# \n") or result.text)
    quoted = {each.turn for each in (goal, left) if each}
    unquoted = (each for each in decisions.latest_first(turns, edits) if each.turn not in quoted)
    decided = tuple(islice(unquoted, _MOST_DECISIONS))[::-1]
    since = ending.progress(turns, last, edits) or ending.since(turns, result, left, edits)
    if since and any(each and each.turn == since.turn and each.about for each in (result, left)):
        since = None
    ended_on = ending.ended_on(turns, goal, result)
    if ended_on and ended_on.turn in quoted.union(each.turn for each in decided):
        ended_on = None
    if since and ended_on and since.about == ended_on.text:
        since = since._replace(about="")
    return Recap(
        session=session,
        goal=goal,
        outcome=result,
        left=left,
        decisions=decided,
        ended_on=ended_on,
        branch=work.branch(deeds) or session.branch,
        files=tuple(work.files(deeds, session.cwd, checkouts)[:_MOST_FILES]),
        commits=tuple(work.commits(deeds)),
        pull_requests=tuple(work.pull_requests(deeds)),
        failure=failure.still_open(last),
        since=since,
        began_with=began_with,
        main_work=_main_work(store, session, edits, result, decided),
    )


def outcome(store: Store, session: Session) -> Quotation | None:
    """A session's outcome alone, for lists. The user's correction stands in for it, under the session's id."""
    if correction := corrections.of(store, session):
        return Quotation(session.id, correction.text, correction.at, CORRECTED) if correction.text else None
    turns = outline.last_turns(store, session.number, _LAST_TURNS)
    edits = [deed.position for deed in outline.edits(outline.deeds(store, session.number))]
    return outcomes.of(turns, outline.last_steps(store, session.number, _LAST_STEPS), edits)


def lineage(store: Store, session: Session) -> list[Session]:
    """The sessions that this one carries on, by handoffs and forks, and then itself."""
    found = [session]
    while len(found) < _LONGEST_LINEAGE and (origin := outline.taken_over(store, found[0])):
        if origin in found:
            break
        found.insert(0, origin)
    return found


def _goal(store: Store, session: Session) -> tuple[Quotation | None, Quotation | None]:
    """The goal, and the opening if that is another. A session that took work over has those of its origin."""
    for each in lineage(store, session):
        if each != session and corrections.of(store, each):
            continue
        opened = outline.opening(store, each.number)
        if opened and (chosen := outline.goal(store, each.number, opened)):
            return quote(*chosen, _about(store, each, *chosen)), None if chosen == opened else quote(*opened)
    return None, None


def _about(store: Store, session: Session, turn: outline.Turn, words: str) -> str:
    """What explains a goal that is no request: the command that a reply is to, or the agent's title for a paste."""
    if turn.role == "assistant" and not turn.form:
        earlier = (
            each
            for each in outline.first_turns(store, session.number, goals.TURNS_READ)
            if each.position < turn.position
        )
        commands = [each.text for each in earlier if each.role == "user" and substance.is_command(each.text)]
        return commands[-1][:80] if commands else ""
    return session.title if request.is_output(words) and not goals.is_title(session.title, words) else ""


def _main_work(
    store: Store, session: Session, edits: list[int], result: Quotation | None, decided: tuple[Quotation, ...]
) -> Quotation | None:
    if len(edits) < _MANY_EDITS or not result:
        return None
    run = work.busiest(edits, outline.prompts(store, session.number))
    report = (
        outline.reply_after(store, session.number, run[-1])
        if len(run) >= max(_MANY_EDITS, len(edits) / 3)
        else None
    )
    if not report or report.id == result.turn or report.at > result.at or substance.weight(report.text) < 1:
        return None
    may_be_undone = any(each.at > report.at for each in decided)
    return quote(report, outcomes.report(report.text), "before later decisions" if may_be_undone else "")
