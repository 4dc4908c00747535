"""Reading a prompt: its passages, its terms and how much each of them says."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from backstory.store import steps, vocabulary
from backstory.store.database import Store
from backstory.store.vocabulary import Reach, Spread
from backstory.text import rarity
from backstory.text.terms import stems, terms

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Shorter words are one slip away from too many others.
_REPAIRABLE = re.compile(r"(?<![A-Za-z])[A-Za-z][a-z]{4,19}(?![a-z])")
_REPAIRS = 4
# A term in this share of the user's prompts counts half. A short history says little, so it is padded.
_HABITUAL = 0.08
_PADDING = 100


class Query(NamedTuple):
    passages: tuple[str, ...]
    terms: tuple[tuple[str, ...], ...]  # of each passage, in order, with misspellings repaired
    weights: dict[str, float]  # from 0 to 1, for every term
    spread: dict[str, Spread]  # for the terms that an entry in reach has
    repaired: frozenset[str]
    language: str
    entries: int  # how many are in reach


def read(store: Store, prompt: str, within: Reach, chars: int) -> Query:
    passages = _passages(prompt, chars)
    typed = [terms(passage) for passage in passages]
    distinct = {term for each in typed for term in each}
    spread = vocabulary.spread(store, ["", *distinct], within)
    entries = spread.pop("", Spread(0, 0)).in_reach
    language = rarity.language(distinct)
    strange = {term for term in distinct if term not in spread and not rarity.is_word(term)}
    repairs = _repairs(store, " ".join(passages), strange, within) if entries and strange else {}
    spread |= vocabulary.spread(store, repairs.values(), within) if repairs else {}
    meant = tuple(tuple(repairs.get(term, term) for term in each) for each in typed)
    weights = _weights(store, {term for each in meant for term in each}, language)
    return Query(passages, meant, weights, spread, frozenset(repairs.values()) - distinct, language, entries)


def _passages(prompt: str, chars: int) -> tuple[str, ...]:
    """A long prompt is mostly pasted, and what the user typed stands at one end or the other."""
    prompt = prompt.strip()
    if len(prompt) <= chars // 2:
        return (prompt,)
    half = min(chars, len(prompt)) // 2
    return prompt[:half].rsplit(None, 1)[0], prompt[-half:].split(None, 1)[-1]


def _weights(store: Store, wanted: Iterable[str], language: str) -> dict[str, float]:
    weights = {term: rarity.rarity(term, language) for term in sorted(wanted)}
    counts, prompts = steps.prompt_counts(store, weights)
    for term, count in counts.items():
        weights[term] /= 1 + (count / (prompts + _PADDING) / _HABITUAL) ** 2
    return weights


def _repairs(store: Store, text: str, strange: set[str], within: Reach) -> dict[str, str]:
    """For terms that neither the language nor the entries have: the entries' term that is one slip away."""
    words = [word.lower() for word in _REPAIRABLE.findall(text)]
    spelt = {term: word for term, word in zip(stems(words), words, strict=True) if term in strange}
    repairs = {}
    for term, word in list(spelt.items())[:_REPAIRS]:
        found = vocabulary.spread(store, {each for each in stems(_slips(word)) if len(each) > 3}, within)
        if found:
            repairs[term] = max((len(each), spread.in_reach, each) for each, spread in found.items())[-1]
    return repairs


def _slips(word: str) -> list[str]:
    """The word with two letters swapped, or one dropped, added or changed. The first is seldom wrong."""
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) + 1)]
    return [
        *(head + tail[1::-1] + tail[2:] for head, tail in cuts),
        *(head + tail[1:] for head, tail in cuts),
        *(head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in _LETTERS),
    ]
