"""At a prompt, the entries that the last turn's tool calls triggered, for an agent whose hooks could not say so."""

import os

from backstory.memory import stale, switches
from backstory.model import Step, ToolCall
from backstory.recall import render
from backstory.recall.action import subjects, triggers
from backstory.recall.action.composing import CALL_BUDGET
from backstory.recall.ask import Ask, Handover
from backstory.store.archive import sessions, steps
from backstory.store.database import new_id
from backstory.store.memory import entries

_MOST_ACTIONS = 100
_HEADING = (
    "Saved memory about commands or files of your last turn; not the user's words, and possibly outdated."
)


def compose(ask: Ask, room: int) -> Handover | None:
    """`room` is what is left of the session's budget for tool calls."""
    waiting = [each for each in entries.with_triggers(ask.store, ask.here) if each.id not in ask.held]
    session = sessions.get(ask.store, ask.agent or "", ask.session or "") if waiting else None
    if not session or not ask.recalls_per_prompt or switches.is_paused(ask.store, ask.here.project):
        return None
    prompt = steps.last_prompt(ask.store, session.number)
    actions = steps.latest_actions(ask.store, session.number, _MOST_ACTIONS)
    calls = {_call(each, ask.cwd) for each in actions if not prompt or each.position > prompt.position}
    about = [subjects.of_call(call, ask.cwd) for call in calls]
    moved = stale.followed(ask.store, waiting, ask.cwd)
    found = [entry for entry in moved if any(triggers.matches(entry.triggers, each) for each in about)]
    budget = min(CALL_BUDGET, room)
    lines = render.fitting(triggers.lines(ask, found), render.room(_HEADING, budget))
    return render.block(new_id("rcl"), "action", _HEADING, lines, budget) if lines else None


def _call(action: Step, cwd: str | None) -> ToolCall:
    paths = tuple(os.path.normpath(os.path.join(cwd or "", path)) for path in action.paths)
    return ToolCall(action.tool or "", "" if paths or action.form else action.text, paths, cwd)
