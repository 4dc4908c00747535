"""From evidence to one score for each earlier session, and the gates that it must then pass.

`python -m benchmarks.history.fit --write` writes the weights.
"""

import json
import os
from collections.abc import Mapping
from functools import cache
from math import exp

from backstory.agents import exclusions
from backstory.memory import feedback
from backstory.model import Item
from backstory.recall.ask import Ask, EarlierSession
from backstory.recall.earlier.evidence import Evidence
from backstory.store.archive import corrections, sessions

WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.json")
# More would crowd out the session's own work, and the best come first.
MOST_IN_A_CONTEXT = 5

_EXPLAINED = 5
_REASONS = {
    "branch": "the same branch",
    "number asked": "the same issue or pull request",
    "number mentioned": "the same issue or pull request",
    "files": "the same files",
}


@cache
def weights() -> dict[str, float]:
    with open(WEIGHTS, "rb") as file:
        return dict(json.load(file))


def score(features: Mapping[str, float]) -> float:
    """About the chance that the two sessions are on the same piece of work."""
    fitted = weights()
    return 1 / (1 + exp(-fitted["bias"] - sum([fitted[name] * value for name, value in features.items()])))


def ranked(
    ask: Ask, found: list[Evidence], *, is_asked_for: bool = False, explain: bool = False
) -> list[EarlierSession]:
    """The best sessions, of which at most one passes. Those below the floor are listed only to `explain`."""
    scored = sorted(((score(each.features), each) for each in found), key=lambda each: -each[0])
    meant = _meant(scored, ask.settings.earlier_min_score) if is_asked_for and scored else None
    listed: list[EarlierSession] = []
    for value, each in scored:
        is_low = value < ask.settings.earlier_min_score and each is not meant
        is_settled = is_low or any(not other.stopped_by for other in listed)
        if is_settled and (not explain or len(listed) >= _EXPLAINED):
            break
        if explain or each.head.id not in ask.recapped:
            chosen = described(ask, each, value)
            later = "a better session came first" if is_settled else None
            gate = "below the floor" if is_low else gate_of(ask, chosen) or later
            listed.append(chosen._replace(stopped_by=gate))
    return listed


def _meant(scored: list[tuple[float, Evidence]], floor: float) -> Evidence | None:
    """The session that a prompt asks for. There is one, so the floor applies to its lead over the next best."""
    (value, best), *others = scored
    runner_up = others[0][0] if others else 0.0
    ahead, behind = value * (1 - runner_up), runner_up * (1 - value)
    has_the_words = best.features["prompt"] > max((each.features["prompt"] for _, each in others), default=0)
    return best if has_the_words and value >= floor / 3 and ahead > floor * (ahead + behind) else None


def described(ask: Ask, found: Evidence, value: float) -> EarlierSession:
    reasons = dict.fromkeys(reason for name, reason in _REASONS.items() if found.features[name])
    item = Item(found.head.id, round(value, 3), feedback.marks(found.head.id, found.shared))
    return EarlierSession(sessions.numbered(ask.store, found.head.number), item, found.shared, tuple(reasons))


def gate_of(ask: Ask, candidate: EarlierSession) -> str | None:
    """Why a session may not be handed over here, whatever its score."""
    session = candidate.session
    if session.id in ask.recapped:
        return "already in the context"
    if len(ask.recapped) >= MOST_IN_A_CONTEXT:
        return "the context has enough earlier work"
    if exclusions.reason(ask.settings, session.agent, session.cwd):
        return "excluded"
    if (correction := corrections.of(ask.store, session)) and not correction.text:
        return "its recap is marked as wrong"
    marked = feedback.against_session(ask.store, session.id, ask.here.project)
    return "marked as not relevant" if marked and feedback.rests_on(marked, candidate.shared) else None
