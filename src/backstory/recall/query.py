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
_REPAIRABLE = re.compile(r"(?<![A-Za-z])[A-Za-z][a-z]{4,19}\d{0,3}(?![a-z])")
_REPAIRS = 4
# A term in this share of the user's prompts counts half. A short history says little, so it is padded.
_HABITUAL = 0.08
_PADDING = 100


class Query(NamedTuple):
    passages: tuple[str, ...]  # with misspellings repaired
    terms: tuple[tuple[str, ...], ...]  # of each passage, in order
    weights: dict[str, float]  # from 0 to 1, for every term
    spread: dict[str, Spread]  # for the terms that an entry in reach has
    entries: int  # how many are in reach


def read(store: Store, prompt: str, within: Reach, chars: int) -> Query:
    passages = _passages(prompt, chars)
    typed = tuple(tuple(terms(passage)) for passage in passages)
    distinct = {term for each in typed for term in each}
    spread = vocabulary.spread(store, ["", *distinct], within)
    entries = spread.pop("", Spread(0, 0)).in_reach
    strange = {term for term in distinct if term not in spread and not rarity.is_word(term)}
    if entries and strange and (repairs := _repairs(store, " ".join(passages), strange, within)):
        passages = tuple(
            _REPAIRABLE.sub(lambda m: repairs.get(m[0].lower(), m[0]), each) for each in passages
        )
        typed = tuple(tuple(terms(passage)) for passage in passages)
        distinct = {term for each in typed for term in each}
        spread = vocabulary.spread(store, distinct, within)
    return Query(passages, typed, _weights(store, distinct, rarity.language(distinct)), spread, entries)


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
    """For words that neither the language nor the entries have: a word of the entries that is one slip away."""
    words = [word.lower() for word in _REPAIRABLE.findall(text)]
    unknown = dict.fromkeys(word for term, word in zip(stems(words), words, strict=True) if term in strange)
    repairs = {}
    for word in list(unknown)[:_REPAIRS]:
        slips = _slips(word)[::-1]  # of several with one stem, the likeliest slip stays
        spelt = {term: slip for term, slip in zip(stems(slips), slips, strict=True) if len(term) > 3}
        if found := vocabulary.spread(store, spelt, within):
            repairs[word] = spelt[max(found, key=lambda term: (len(term), found[term].in_reach, term))]
    return repairs


def _slips(word: str) -> list[str]:
    """The word with two letters swapped, or one dropped, added or changed. The first is seldom wrong."""
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) + 1)]
    return [
        *(head + tail[1::-1] + tail[2:] for head, tail in cuts),
        *(head + tail[1:] for head, tail in cuts),
        *(head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in _LETTERS),
    ]
