"""Which recalls a new fork took along from its origin. No agent's payload names that origin."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from backstory.agents import Agent
from backstory.model import UNKNOWN_ORIGIN, Recall
from backstory.recall import ledger
from backstory.recall.ask import Ask
from backstory.store import recalls
from backstory.text.fence import recall_ids

if TYPE_CHECKING:
    from backstory.app.hooks.answering import Call


def taken_along(
    ask: Ask, call: "Call", context: Sequence[Recall], unwritten: Sequence[Recall]
) -> tuple[list[Recall], list[Recall]]:
    """Those that the fork's log shows and, until that log is written, those that it probably holds."""
    event = call.event
    is_fork = event.start == "fork" or any(recall.quiet == ledger.INHERITED for recall in context)
    is_settled = event.holds is not None or any(recall.session != event.session for recall in context)
    if not is_fork or is_settled:
        return [], []
    if call.agent and event.transcript and os.path.isfile(event.transcript):
        found, origin = _read(call.agent, event.transcript)
        if copied := [each for each in recalls.with_ids(ask.store, found) if each.session != event.session]:
            return copied, []
        if origin:
            return ledger.in_context(ask.store, call.name, origin, unwritten), []
    # People mostly fork what they were just working on, and a wrong guess only costs a moment's silence.
    likely = recalls.latest_session(ask.store, call.name, ask.here.project, other_than=event.session)
    return [], ledger.in_context(ask.store, call.name, likely, unwritten) if likely else []


def _read(agent: Agent, log: str) -> tuple[list[str], str | None]:
    """The recalls in a log since its last compaction, and the origin that it names."""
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
