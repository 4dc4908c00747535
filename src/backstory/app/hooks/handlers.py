"""What each event brings, given what the session's context already holds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from backstory.app.hooks import forks
from backstory.model import Recall
from backstory.recall import ledger
from backstory.recall.ask import Ask, Handover, scope_of
from backstory.settings import Settings
from backstory.store import recalls
from backstory.store.database import Store, new_id

if TYPE_CHECKING:
    from backstory.app.hooks.answering import Call
    from backstory.recall.match.meaning import Meaning


def respond(
    store: Store,
    settings: Settings,
    call: "Call",
    meaning: "Meaning | None",
    unwritten: Sequence[Recall],
    *,
    is_probe: bool,
) -> tuple[str, list[Recall]]:
    """The text to hand over, and the recalls that record it."""
    event = call.event
    here = scope_of(store, settings.domain or event.domain, event.cwd, record=not is_probe)
    ask = Ask(store, settings, here, call.name, event.session, event.cwd)
    context = _context(store, call, unwritten)
    inherited, assumed = forks.taken_along(ask, call, context, unwritten)
    context += inherited + assumed
    muted = _muted(ask, call)
    if event.kind == "subagent":
        ask = ask._replace(
            session=None
        )  # the session named is its parent's; its own log will claim the recall
    handovers = []
    if brief := _brief(ask, call, context, muted):
        handovers.append(brief)
    if event.kind == "prompt":
        held = ledger.held(context) | {item.id for each in handovers for item in each.items}
        handovers.append(_matches(ask._replace(held=held), call, meaning, muted))
    made = [
        ledger.draft(ask, each, "hook", event.prompt if each.kind == "prompt" else "") for each in handovers
    ]
    if made:
        made[0] = made[0]._replace(resets=event.resets, inherits=tuple(recall.id for recall in inherited))
    return "\n".join(each.text for each in handovers if each.text), made


def _context(store: Store, call: "Call", unwritten: Sequence[Recall]) -> list[Recall]:
    if (holds := call.event.holds) is not None:
        return recalls.with_ids(store, holds) + [each for each in unwritten if each.id in holds]
    if call.event.resets:
        return []
    context = ledger.in_context(store, call.name, call.event.session, unwritten)
    if call.dialect.brief_with_prompt:
        return ledger.without_compacted(store, call.name, call.event.session, context)
    return context


def _muted(ask: Ask, call: "Call") -> str | None:
    if not ask.settings.recall:
        return "recall is off"
    if call.event.headless and not ask.settings.headless:
        return "recall is off for headless runs"
    return None


def _brief(ask: Ask, call: "Call", context: Sequence[Recall], muted: str | None) -> Handover | None:
    event = call.event
    if event.kind == "prompt" and (
        muted or event.machine_made or not call.dialect.brief_with_prompt or ledger.has_brief(context)
    ):
        return None
    from backstory.recall import brief

    if event.kind == "subagent":
        return None if muted else brief.for_subagent(ask)
    if event.kind == "compacted":
        quiet: str | None = "the context was compacted"
    elif event.kind == "start" and event.start == "fork":
        quiet = ledger.INHERITED if ledger.has_brief(context) else muted
    elif ledger.has_brief(context):
        return None
    else:
        quiet = muted
    return Handover(new_id("rcl"), "brief", quiet=quiet) if quiet else brief.compose(ask)


def _matches(ask: Ask, call: "Call", meaning: "Meaning | None", muted: str | None) -> Handover:
    if quiet := muted or (call.event.machine_made and "a machine-made prompt"):
        return Handover(new_id("rcl"), "prompt", quiet=quiet)
    from backstory.recall import prompt

    return prompt.compose(ask, call.event.prompt, meaning)
