"""The ledger: recording a recall without its text, and knowing what a session still holds."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Literal

from backstory import log
from backstory.archive.ingest.cleaning import step_id, turn_text
from backstory.model import Recall, ToolCall
from backstory.recall.ask import Ask, Handover
from backstory.store import recalls
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.text import times

# Why a fork gets no brief.
INHERITED = "a fork holds its origin's brief"

_HASHED_CHARS = 4000
_MOST_ORIGINS = 20


def prompt_hash(store: Store, prompt: str) -> str:
    """A hash that is equal for a prompt and its archived turn. It is keyed, so no guess can be checked elsewhere."""
    text = " ".join(turn_text(prompt[: 4 * _HASHED_CHARS])[:_HASHED_CHARS].split())
    return blake2b(text.encode(), key=recalls.prompt_key(store), digest_size=12).hexdigest()


def draft(ask: Ask, handover: Handover, via: Literal["hook", "mcp"], prompt: str = "") -> Recall:
    return Recall(
        id=handover.id,
        at=times.now(),
        kind=handover.kind,
        via=via,
        agent=ask.agent or "unknown",
        session=ask.session,
        project=ask.here.project,
        items=handover.items,
        tokens=handover.tokens,
        budget=handover.budget,
        prompt_hash=prompt_hash(ask.store, prompt) if prompt else None,
        quiet=handover.quiet,
    )


def at_call(recall: Recall, call: ToolCall) -> Recall:
    """The recall with the tool call that brought it, without that call's text."""
    return recall._replace(
        tool=call.tool, action=step_id("act", recall.agent, call.key) if call.key else None
    )


def record(store: Store, made: Sequence[Recall]) -> None:
    with store.writing():
        for recall in made:
            recalls.add(store, recall)
    for recall in made:
        if not recall.quiet:
            items = (
                item.id if item.score is None else f"{item.id}={item.score:.2f}" for item in recall.items
            )
            log.write(store.home, "info", recall.agent, f"{recall.id} {recall.kind} {' '.join(items)}")


def in_context(store: Store, agent: str, session: str, unwritten: Sequence[Recall] = ()) -> list[Recall]:
    """The recalls that a session's context still holds. `unwritten` ones are on their way to the ledger."""
    own = recalls.since_reset(store, agent, session)
    for recall in unwritten:
        if (recall.agent, recall.session) == (agent, session):
            own = [recall] if recall.resets else [*own, recall]
    inherited = [each for recall in own for each in recall.inherits]
    found = own + (recalls.with_ids(store, inherited) if inherited else [])
    if not inherited and not any(recall.resets for recall in own):
        found += _of_origins(store, agent, session)
    rewound = recalls.rewound(store, [step_id("arr", agent, recall.id) for recall in found])
    return [recall for recall in found if recall.id not in rewound]


def without_compacted(store: Store, agent: str, session: str, context: Sequence[Recall]) -> list[Recall]:
    """The recalls in `context` that no logged compaction has dropped, for an agent with no compaction hook."""
    from backstory.agents.kit.events import COMPACTED

    archived = sessions.get(store, agent, session)
    arrivals = [step_id("arr", agent, recall.id) for recall in context]
    gone = recalls.compacted(store, archived.number, arrivals, COMPACTED) if archived and context else set()
    return [recall for recall in context if recall.id not in gone]


def _of_origins(store: Store, agent: str, session: str) -> list[Recall]:
    """The recalls that a fork inherited from the sessions that the archive says it was forked from."""
    found: list[Recall] = []
    fork = sessions.get(store, agent, session)
    for _ in range(_MOST_ORIGINS):
        if not fork or not fork.forked_from or any(recall.resets for recall in found):
            break
        before = recalls.since_reset(store, agent, fork.forked_from)
        found += [recall for recall in before if recall.at <= fork.started_at]
        fork = sessions.get(store, agent, fork.forked_from)
    return found


def held(context: Sequence[Recall]) -> frozenset[str]:
    return frozenset(item.id for recall in context for item in recall.items if not item.is_cut)


def has_brief(context: Sequence[Recall]) -> bool:
    return any(recall.kind == "brief" and recall.quiet in (None, INHERITED) for recall in context)
