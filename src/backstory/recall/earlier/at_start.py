"""What a brief says about earlier work: a recap, who else is at work, the card, and the latest sessions."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.agents import exclusions
from backstory.archive.recaps import card
from backstory.model import DAY, Session
from backstory.recall.ask import Ask, EarlierSession
from backstory.recall.earlier import continuing, wording
from backstory.recall.render import Line, Section
from backstory.store.archive import moves, sessions
from backstory.text import times

_MOST_SESSIONS, _BESIDE_A_RECAP, _MOST_AT_WORK = 5, 3, 3
_DAYS, _SESSIONS_READ = 30, 20
_TURNS_UNDER_WAY = 6
_SHARE = 0.3
_AT_WORK = "# At work in this project right now, so files may change under you"


class AtStart(NamedTuple):
    others: Section
    recap: Sequence[Line] = ()  # its title, and then the most needed lines first
    notices: Sequence[Line] = ()
    continued: EarlierSession | None = None


def gather(ask: Ask, *, afresh: bool) -> AtStart:
    """`afresh` leaves the recap out, for a session that is to form its own view."""
    if not (project := ask.here.project):
        return AtStart(Section("Latest sessions", [], 0, _SHARE))
    since = times.now() - _DAYS * DAY
    listed = sessions.listed(ask.store, project, since=since, limit=_SESSIONS_READ)
    recent = [each for each in listed if _may_be_named(ask, each)]
    busy, unstored = continuing.at_work(ask, project, recent)
    # After a compaction, a session goes on from its own work.
    own = sessions.get(ask.store, ask.agent, ask.session) if ask.agent and ask.session else None
    is_under_way = bool(own and own.turns >= _TURNS_UNDER_WAY)
    chosen = (
        None
        if afresh or is_under_way or not ask.settings.prompt_turns
        else continuing.continued(ask, project, busy)
    )
    recap = wording.for_brief(ask, chosen) if chosen else []
    others = [
        each for each in recent if each not in busy and not (recap and chosen and each == chosen.session)
    ]
    total = len(others) + sessions.count_since(ask.store, project, since) - len(listed)
    working = [wording.one_liner(ask, each, "in the middle of a turn") for each in busy]
    working += [Line(f"- a new session ({agent}, in the middle of its first turn)") for agent in unstored]
    lines = [
        wording.one_liner(ask, each, _state(each))
        for each in others[: _BESIDE_A_RECAP if recap else _MOST_SESSIONS]
    ]
    notices = [Line(_AT_WORK), *working[:_MOST_AT_WORK]] if working else []
    if commands := card.of(ask.store, project).line():
        notices.append(Line(f"# Commands that have passed here: {commands}"))
    return AtStart(
        Section("Latest sessions", lines, total, _SHARE), recap, notices, chosen if recap else None
    )


def _may_be_named(ask: Ask, session: Session) -> bool:
    is_other = moves.whole_id(session.id) != ask.session and session.turns > 0
    return is_other and not exclusions.reason(ask.settings, session.agent, session.cwd)


def _state(session: Session) -> str:
    is_warm = continuing.was_just_active(session)
    return f"{times.ago(session.last_at)}, and may still be at work" if is_warm else ""
