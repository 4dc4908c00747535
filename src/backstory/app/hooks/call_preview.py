"""Previewing what a tool call would bring, with the hooks' own code. Nothing is run or recorded."""

import os

from backstory.agents import AGENTS
from backstory.errors import InvalidInputError
from backstory.memory import switches
from backstory.model import ToolCall
from backstory.recall.action import composing, subjects, triggers
from backstory.recall.ask import Ask, Handover
from backstory.recall.reasons import Occasion
from backstory.store.database import new_id


def preview_call(ask: Ask, occasion: Occasion) -> list[Handover]:
    """The hold that a session's first such call would meet, and what the call would bring. Else one quiet handover."""
    # Paths are matched from the top of a checkout. Where this device has none, any folder can stand for it.
    top = ask.cwd or os.path.join(ask.store.home, "checkout")
    paths = tuple(os.path.normpath(os.path.join(top, path)) for path in occasion.paths)
    if not all(subjects.within_repository(path, top) for path in paths):
        raise InvalidInputError("That is not a path within the repository, such as db/migrations/001.sql.")
    call = ToolCall("", occasion.text, paths, top, bool(occasion.failure), occasion.failure)
    ask = ask._replace(cwd=top)
    can_hold = all(each.dialect.refuse for each in AGENTS if each.name == ask.agent)
    held = triggers.hold(ask, call) if can_hold else None
    brought = composing.compose(ask.holding(held.items if held else ()), call, [])
    is_paused = switches.is_paused(ask.store, ask.here.project)
    quiet = switches.PAUSED if is_paused else "no trigger, entry or past fix bears on it"
    return [each for each in (held, brought) if each] or [Handover(new_id("rcl"), "action", quiet=quiet)]
