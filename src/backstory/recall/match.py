"""Matching a prompt to entries: candidates, their scores, and the gates that stop them."""

from collections.abc import Collection
from typing import NamedTuple

from backstory.model import Entry, Scope
from backstory.settings import Settings
from backstory.store import entries
from backstory.store.database import Store
from backstory.text.terms import terms


class Candidate(NamedTuple):
    entry: Entry
    score: float
    words: tuple[str, ...]
    stopped_by: str | None  # the gate, in plain words; None for an entry to hand over
    marks: str = ""  # what the match rests on, for the ledger


def match(
    store: Store,
    prompt: str,
    here: Scope,
    agent: str | None,
    settings: Settings,
    held: Collection[str],
    meaning: object = None,
) -> list[Candidate]:
    """Best first, with those that a gate stopped. `held` are the ids already in the session's context."""
    depth = settings.depth
    wanted = {term for term in terms(prompt[: depth.prompt_chars]) if len(term) > 3}
    found = []
    for entry in entries.matching(
        store, wanted, here, agent, foreign=settings.prompt_foreign, limit=depth.candidates
    ):
        shared = wanted.intersection(terms(" ".join([entry.text, *entry.cues])))
        score = len(shared) / (len(shared) + 1)
        gate = "already handed over" if entry.id in held else None
        gate = "below the floor" if score < settings.prompt_min_score else gate
        found.append(Candidate(entry, score, tuple(sorted(shared)), gate))
    found.sort(key=lambda each: -each.score)
    return found[: depth.handed]
