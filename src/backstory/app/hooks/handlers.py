"""The table of hook events, and a handler for each event that can bring text.

Handlers import the recall that they need themselves, so that a hook pays only for its own event.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from backstory.app.hooks.situation import HookResult, Situation
    from backstory.recall.ask import Handover


def _at_start(situation: "Situation") -> "HookResult":
    """The brief, unless the context already holds one."""
    if situation.has_brief:
        return situation.hand_over(situation.inherited_brief() if situation.event.start == "fork" else None)
    if situation.muted:
        return situation.hand_over(situation.quiet("brief", situation.muted))
    return situation.hand_over(_brief(situation))


def _brief(situation: "Situation") -> "Handover":
    from backstory.app.hooks import notices
    from backstory.recall import brief

    return brief.compose(
        situation.ask, notices.to_reconnect(situation.ask, situation.dialect, situation.event)
    )


def _at_prompt(situation: "Situation") -> "HookResult":
    """The prompt's matches, after the brief for an agent that could not take it at the start."""
    event = situation.event
    if reason := situation.muted or (event.machine_made and "a machine-made prompt"):
        return situation.hand_over(situation.quiet("prompt", reason))
    late_brief = None
    if situation.dialect.brief_with_prompt and not situation.has_brief:
        late_brief = _brief(situation)
    from backstory.recall import prompt
    from backstory.text.phrasing import handoff_prompt

    matches = None
    if taken_over := handoff_prompt.session_in(event.prompt):
        from backstory.recall import handoff

        matches = handoff.for_prompt(situation.ask, taken_over)
    matches = matches or prompt.compose(situation.ask_after(late_brief), event.prompt, situation.meaning)
    return situation.hand_over(late_brief, matches, _missed(situation, late_brief, matches))


def _missed(situation: "Situation", *given: "Handover | None") -> "Handover | None":
    """What the last turn's tool calls triggered and no hook handed over."""
    from backstory.store.memory import entries

    if not entries.any_has_triggers(situation.ask.store):
        return None
    from backstory.recall.action import composing, missed

    ask = situation.ask_after(None)
    ask = ask.holding(item for each in given if each for item in each.items)
    return missed.compose(ask, composing.unspent(situation.context))


def _at_subagent(situation: "Situation") -> "HookResult":
    """The shorter brief that a sub-agent gets."""
    if situation.muted:
        return situation.hand_over()
    from backstory.recall import brief

    # The event names the parent's session. The sub-agent's own log will claim the recall.
    ask = situation.ask._replace(session=None)
    return situation._replace(ask=ask).hand_over(brief.for_subagent(ask))


def _at_compaction(situation: "Situation") -> "HookResult":
    """No text, only a record that the context has lost its recalls."""
    return situation.hand_over(situation.quiet("brief", "the context was compacted"))


def _before_tool(situation: "Situation") -> "HookResult":
    """The reason for a hold, or else what the call brings, for an agent that takes text before the call."""
    from backstory.recall.action import triggers

    call = situation.event.call
    if (
        call
        and situation.dialect.refuse
        and not situation.muted
        and (held := triggers.hold(situation.ask, call))
    ):
        return situation.hand_over(held)
    return _at_call(situation) if situation.dialect.text_before_tool else situation.hand_over()


def _at_call(situation: "Situation") -> "HookResult":
    """What a tool call or its failure brings. A call that brings nothing leaves no record."""
    if situation.muted or not (call := situation.event.call):
        return situation.hand_over()
    from backstory.recall.action import composing

    return situation.hand_over(
        composing.compose(situation.ask_after(None), call, situation.context, situation.meaning)
    )


class EventRow(NamedTuple):
    """What one kind of hook event sets off."""

    handler: "Callable[[Situation], HookResult] | None" = None  # without one, nothing is handed over
    wants_worker: bool = False  # start the worker, if none answered
    wants_sync: bool = False  # read new logs in the background


# By `HookEvent.kind`. A kind without a row is handed nothing and starts nothing.
EVENTS: dict[str, EventRow] = {
    "launch": EventRow(wants_worker=True, wants_sync=True),
    "start": EventRow(_at_start, wants_worker=True, wants_sync=True),
    "prompt": EventRow(_at_prompt, wants_worker=True),
    "subagent": EventRow(_at_subagent),
    "compacted": EventRow(_at_compaction),
    "before_tool": EventRow(_before_tool, wants_worker=True),
    "after_tool": EventRow(_at_call),
    "tool_failed": EventRow(_at_call),
    "stop": EventRow(wants_sync=True),
}
