"""At a session's start: which earlier session it probably continues, and which others are at work now."""

import os
from collections.abc import Sequence
from functools import partial

from backstory.agents import exclusions
from backstory.archive.recaps import work
from backstory.model import DAY, TRUNKS, Session
from backstory.recall.ask import Ask, EarlierSession
from backstory.recall.earlier import evidence, scoring, turn_ends
from backstory.recall.earlier.evidence import Evidence
from backstory.store import recalls
from backstory.store.archive import outline, sessions, steps
from backstory.text import times

_MINUTE = 60_000
_JUST_NOW, _LONGEST_TURN, _SHORT_WHILE = 5 * _MINUTE, 30 * _MINUTE, 240 * _MINUTE
_ASKED_ABOUT_FILES, _FILES_DAYS = 5, 14


def continued(ask: Ask, project: str, busy: Sequence[Session]) -> EarlierSession | None:
    """The session that is probably being continued, if one is. One that is `busy` still has its own agent."""
    working = {session.number for session in busy}
    found = [each for each in evidence.gather(ask, project, None) if each.head.number not in working]
    # A session that began on this branch and then left it did its work on another.
    on_branch = (each for each in found if each.features["branch"] and not _has_left(ask, each))
    chosen = next(on_branch, None) or _with_uncommitted_files(ask, found)
    off_branch = [each for each in found if not each.features["branch"]]
    if not chosen and (best := [each for each in scoring.ranked(ask, off_branch) if not each.stopped_by]):
        return best[0]
    if not (chosen := chosen or _just_before(ask, found)):
        return None
    candidate = scoring.described(ask, chosen, scoring.score(chosen.features))
    return None if scoring.gate_of(ask, candidate) else candidate


def at_work(ask: Ask, project: str, recent: Sequence[Session]) -> tuple[list[Session], list[str]]:
    """Those of the `recent` sessions that are in the middle of a turn, and the agents of any that are not stored yet.

    A log is read when a turn ends, so an open turn shows first as a prompt in the ledger.
    """
    now = times.now()
    prompted = recalls.latest_prompts(ask.store, project, now - _LONGEST_TURN)
    prompted.pop((ask.agent or "", ask.session or ""), None)
    ended = partial(turn_ends.latest, ask.store.home)
    prompted = {(agent, session): at for (agent, session), at in prompted.items() if at > ended(session)}
    busy = [
        each
        for each in recent
        if prompted.get((each.agent, each.id), 0) > each.last_at
        or (was_just_active(each) and each.last_at > ended(each.id) and _is_mid_turn(ask, each))
    ]
    unstored = {agent for agent, session in prompted if not sessions.get(ask.store, agent, session)}
    return busy, sorted(agent for agent in unstored if not exclusions.reason(ask.settings, agent, None))


def was_just_active(session: Session) -> bool:
    return times.now() - session.last_at < _JUST_NOW


def _is_mid_turn(ask: Ask, session: Session) -> bool:
    last = steps.turns_before(ask.store, session.number, None, 1)
    acted = steps.latest_actions(ask.store, session.number, 1)
    return bool(last and acted and acted[0].position > last[0].position) or any(
        turn.role == "user" and not turn.form for turn in last
    )


def _has_left(ask: Ask, found: Evidence) -> bool:
    return work.branch(outline.deeds(ask.store, found.head.number)) not in (None, evidence.own_branch(ask))


def _just_before(ask: Ask, found: Sequence[Evidence]) -> Evidence | None:
    """The latest session, if it was a short while ago and on the same trunk or outside git."""
    if not found or evidence.own_branch(ask) or found[0].head.branch not in (None, *TRUNKS):
        return None
    return found[0] if times.now() - found[0].head.last_at < _SHORT_WHILE else None


def _with_uncommitted_files(ask: Ask, found: Sequence[Evidence]) -> Evidence | None:
    """The latest session that changed a file which is still uncommitted here."""
    recent = [
        each for each in found[:_ASKED_ABOUT_FILES] if times.now() - each.head.last_at < _FILES_DAYS * DAY
    ]
    if not recent or not ask.cwd:
        return None
    from backstory.projects import identity

    top, checkouts = identity.checkout_of(ask.cwd), outline.checkouts(ask.store, ask.here.project or "")
    edited = [
        work.files(outline.deeds(ask.store, number), sessions.numbered(ask.store, number).cwd, checkouts)[:20]
        for number in (each.head.number for each in recent)
    ]
    present = {path for paths in edited for path in paths if top and os.path.exists(os.path.join(top, path))}
    if not top or not present:
        return None
    from backstory.projects import git

    changed = git.uncommitted(top, sorted(present))
    return next(
        (each for each, paths in zip(recent, edited, strict=True) if changed.intersection(paths)), None
    )
