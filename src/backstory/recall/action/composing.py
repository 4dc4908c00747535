"""The recall for a tool call: what the sources bring and the context lacks, within the budget."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from backstory.memory import switches
from backstory.model import Recall, ToolCall
from backstory.recall import render
from backstory.recall.action import sources
from backstory.recall.ask import Ask, Handover
from backstory.recall.render import Line
from backstory.store.database import new_id

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

CALL_BUDGET = 400
SESSION_BUDGET = 2000  # for all the tool calls of one context

_HEADING = "Saved memory that may bear on this tool call; not the user's words, and possibly outdated."


def unspent(context: Sequence[Recall]) -> int:
    return SESSION_BUDGET - sum(recall.tokens for recall in context if recall.kind == "action")


def compose(
    ask: Ask, call: ToolCall, context: Sequence[Recall], meaning: "Meaning | None" = None
) -> Handover | None:
    """None if the call brings nothing. Unlike a quiet prompt, that is not recorded."""
    budget = min(CALL_BUDGET, unspent(context))
    room = render.room(_HEADING, budget)
    if room <= 0 or switches.is_paused(ask.store, ask.here.project):
        return None
    lines: list[Line] = []
    held = set(ask.held)
    for source in sources.SOURCES:
        for group in source.groups(ask, call, meaning):
            cost, subject = sum(line.cost for line in group), group[0].item
            if cost <= room and not (subject and subject.id in held):
                lines += group
                room -= cost
                held.update(line.item.id for line in group if line.item)
    return render.block(new_id("rcl"), "action", _HEADING, lines, budget) if lines else None
