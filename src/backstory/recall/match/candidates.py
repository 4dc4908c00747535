"""Finding the few entries worth scoring: the best by BM25 and the nearest by meaning, among those in reach."""

from typing import TYPE_CHECKING, NamedTuple

from backstory.recall.match.query import PromptTerms
from backstory.store.database import Store
from backstory.store.memory import vocabulary
from backstory.store.memory.vocabulary import Reach

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

_SOUGHT_TERMS = 24
# BM25 costs the same for every entry that has a sought term, so in a large store common terms are not sought.
# They still count in the score of an entry that a rarer term or its meaning found.
_RANKED = 500
# Passing over an entry that is out of reach costs far less.
_READ = 5000
# A prompt of common terms only may go this many times past both, for its rarest.
_FOR_THE_FIRST = 10


class Shortlisted(NamedTuple):
    number: int
    lines: list[list[str]]  # the terms of its first line, its body and each cue
    cosines: list[float] | None  # to its gist, its text and each cue
    is_rule: bool  # a preference or a boundary


def find(
    store: Store, query: PromptTerms, within: Reach, limit: int, meaning: "Meaning | None"
) -> list[Shortlisted]:
    """The entries in reach that are best by BM25 or nearest by meaning, unordered; the score ranks them later."""
    embedding = meaning.embed(query.ends) if meaning else None
    numbers = vocabulary.matching(store, _sought(query), within, 2 * limit)
    cosines = {}
    if meaning and embedding:
        prompt = embedding.result()
        numbers += meaning.nearest(store, prompt, within, limit)
        cosines = meaning.cosines(store, prompt, set(numbers))
    words = vocabulary.words(store, numbers)
    if own := query.forms:
        words = {n: [[own.get(term, term) for term in line] for line in lines] for n, lines in words.items()}
    rules = vocabulary.rules(store, words)
    return [
        Shortlisted(number, lines, cosines.get(number), number in rules) for number, lines in words.items()
    ]


def _sought(query: PromptTerms) -> list[str]:
    spread, weights = query.spread, query.weights
    telling = sorted(spread, key=lambda term: (spread[term].in_reach / weights[term] ** 2, term))
    sought: list[str] = []
    ranked = read = 0
    for term in telling[:_SOUGHT_TERMS]:
        in_reach, in_store = spread[term]
        allowance = 1 if sought else _FOR_THE_FIRST
        if ranked + in_reach <= allowance * _RANKED and read + in_store <= allowance * _READ:
            sought.append(term)
            ranked, read = ranked + in_reach, read + in_store
    return sought + [other for other, term in query.forms.items() if term in sought]
