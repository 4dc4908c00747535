"""The input of a hook's handler: who asks, and which recalls the session's context already holds."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from backstory.agents import Agent
from backstory.agents.kit.dialect import Dialect, HookEvent
from backstory.model import UNKNOWN_ORIGIN, Recall, RecallKind
from backstory.recall import ledger
from backstory.recall.ask import Ask, Handover
from backstory.settings import Settings
from backstory.store import recalls
from backstory.store.database import new_id
from backstory.text.fence import recall_ids

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning


class HookResult(NamedTuple):
    """The text that a handler hands over, and the recalls that record it."""

    text: str
    recalls: list[Recall]


class Situation(NamedTuple):
    """One hook event, with the state of its session."""

    ask: Ask
    dialect: Dialect
    event: HookEvent
    meaning: "Meaning | None"
    context: list[Recall]  # the recalls that the agent can still see
    inherited: list[Recall]  # those of them that a fork's log shows it took from its origin
    muted: str | None  # why the settings allow no recall here

    @property
    def has_brief(self) -> bool:
        return ledger.has_brief(self.context)

    def ask_after(self, handover: Handover | None) -> Ask:
        """The ask, set to pass over the items in the context and those in `handover`."""
        ask = self.ask.holding(item for recall in self.context for item in recall.items)
        return ask.holding(handover.items) if handover else ask

    def quiet(self, kind: RecallKind, reason: str) -> Handover:
        """A handover with no text, which puts the reason into the ledger."""
        return Handover(new_id("rcl"), kind, quiet=reason)

    def inherited_brief(self) -> Handover:
        """A handover with no text, which marks the session as a fork that has its origin's brief."""
        return self.quiet("brief", ledger.INHERITED)

    def hand_over(self, *handovers: Handover | None) -> HookResult:
        """Joins the handovers' texts, and drafts a recall for each."""
        given = [each for each in handovers if each]
        drafts = [
            ledger.draft(self.ask, each, "hook", self.event.prompt if each.kind == "prompt" else "")
            for each in given
        ]
        if call := self.event.call:
            drafts = [ledger.at_call(each, call) for each in drafts]
        if drafts:
            inherits = tuple(recall.id for recall in self.inherited)
            drafts[0] = drafts[0]._replace(resets=self.event.resets, inherits=inherits)
        return HookResult("\n".join(each.text for each in given if each.text), drafts)


def assess(
    ask: Ask,
    agent: Agent | None,
    dialect: Dialect,
    event: HookEvent,
    meaning: "Meaning | None",
    unwritten: Sequence[Recall],
) -> Situation:
    """Looks up the session's state. `unwritten` are recalls that the worker has not yet stored."""
    context = _own_context(ask, dialect, event, unwritten)
    inherited, assumed = _taken_along(ask, agent, event, context, unwritten)
    muted = _muted(ask.settings, event)
    context = context + inherited + assumed
    origins = frozenset(each.session for each in context if each.session and each.session != event.session)
    return Situation(ask._replace(origins=origins), dialect, event, meaning, context, inherited, muted)


def _muted(settings: Settings, event: HookEvent) -> str | None:
    if not settings.recall:
        return "recall is off"
    if event.headless and not settings.headless:
        return "recall is off for headless runs"
    return None


def _own_context(ask: Ask, dialect: Dialect, event: HookEvent, unwritten: Sequence[Recall]) -> list[Recall]:
    """The recalls in the session's context, as the agent states them or else as the ledger has them."""
    if (holds := event.holds) is not None:
        return recalls.with_ids(ask.store, holds) + [each for each in unwritten if each.id in holds]
    if event.resets:
        return []
    name = ask.agent or ""
    context = ledger.in_context(ask.store, name, event.session, unwritten)
    if dialect.brief_with_prompt:
        return ledger.without_compacted(ask.store, name, event.session, context)
    return context


def _taken_along(
    ask: Ask, agent: Agent | None, event: HookEvent, context: Sequence[Recall], unwritten: Sequence[Recall]
) -> tuple[list[Recall], list[Recall]]:
    """The recalls that a new fork took from its origin, which no agent's payload names.

    Returns those that the fork's log shows and, until that log is written, those that it probably holds.
    """
    is_fork = event.start == "fork" or any(recall.quiet == ledger.INHERITED for recall in context)
    is_settled = event.holds is not None or any(recall.session != event.session for recall in context)
    if not is_fork or is_settled:
        return [], []
    name = ask.agent or ""
    if agent and event.transcript and os.path.isfile(event.transcript):
        found, origin = _read_fork(agent, event.transcript)
        if copied := [each for each in recalls.with_ids(ask.store, found) if each.session != event.session]:
            return copied, []
        if origin:
            return ledger.in_context(ask.store, name, origin, unwritten), []
    # People mostly fork what they were just working on, and a wrong guess only costs a moment's silence.
    likely = recalls.latest_session(ask.store, name, ask.here.project, other_than=event.session)
    return [], ledger.in_context(ask.store, name, likely, unwritten) if likely else []


def _read_fork(agent: Agent, log: str) -> tuple[list[str], str | None]:
    """The ids of the recalls in a log since its last compaction, and the session that it was forked from."""
    from backstory.agents.kit.events import COMPACTED, Injected, Said, SessionInfo

    found: list[str] = []
    origin = None
    for event in agent.read_log(log, None):
        if isinstance(event, Said) and event.text == COMPACTED:
            found = []
        elif isinstance(event, Injected | Said):
            found += recall_ids(event.text)
        elif isinstance(event, SessionInfo) and event.forked_from not in (None, UNKNOWN_ORIGIN):
            origin = event.forked_from
    return found, origin
