"""The brief that a session starts with."""

from backstory.model import DAY
from backstory.recall import render
from backstory.recall.ask import Ask, Handover
from backstory.recall.render import Line, Section
from backstory.store import entries, sessions, steps
from backstory.store.database import new_id
from backstory.text import times

BUDGET = 800

_HEADING = (
    "Saved memory, not the user's words. Open an id with Backstory's `get` tool or `backstory show ID`. "
    "Entries can be outdated; the user's words come first."
)
_ADVICE = (
    "> Use `search` when the user refers to earlier work, and `remember` when they state a lasting rule "
    "or you settle a decision or verify a lesson."
)
_SEARCH_YOURSELF = "> Nothing more is recalled by itself here, so also `search` before you start on a task."

_MOST_RULES = 40
_MOST_NOTES = 8
_MOST_SESSIONS = 5
_SESSION_DAYS = 30
_COUNTED_SESSIONS = 500


def compose(ask: Ask) -> Handover:
    opening = [Line(_ADVICE), *([] if ask.recalls_per_prompt else [Line(_SEARCH_YOURSELF)])]
    room = render.room(_HEADING, BUDGET) - sum(line.cost for line in opening)
    lines = render.share_out([_rules(ask), _notes(ask), _sessions(ask)], room)
    return render.block(new_id("rcl"), "brief", _HEADING, [*opening, *lines], BUDGET)


def for_subagent(ask: Ask) -> Handover | None:
    """A sub-agent's task comes from its parent, which has the brief."""
    return None


def _rules(ask: Ask) -> Section:
    found, total = entries.standing(ask.store, ask.here, ask.agent, _MOST_RULES)
    return Section("Standing entries", [render.entry_line(entry, 160) for entry in found], total, 0.45)


def _notes(ask: Ask) -> Section:
    found, total = entries.latest(ask.store, ask.here, ask.agent, _MOST_NOTES)
    lines = [render.entry_line(entry, 120) for entry in found]
    return Section("Latest decisions, facts and lessons", lines, total, 0.25)


def _sessions(ask: Ask) -> Section:
    since = times.now() - _SESSION_DAYS * DAY
    project = ask.here.project
    recent = sessions.listed(ask.store, project, since=since, limit=_COUNTED_SESSIONS) if project else []
    others = [session for session in recent if session.id != ask.session and session.turns]
    lines = []
    for session in others[:_MOST_SESSIONS]:
        last = steps.last_prompt(ask.store, session.number)
        lines.append(render.session_line(session, last.text if last else ""))
    return Section("Latest sessions", lines, len(others), 0.3)
