"""Reading a prompt for matching: its passages, its terms and their weights."""

import re
from collections.abc import Collection
from math import sqrt
from typing import NamedTuple

from backstory.recall.match import forms
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.memory import vocabulary
from backstory.store.memory.vocabulary import Reach, Spread
from backstory.text import rarity
from backstory.text.frequencies import ENGLISH
from backstory.text.terms import stems, terms, words

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
# Shorter words are one slip away from too many others.
_REPAIRABLE = re.compile(r"(?<![A-Za-z\xc0-\u036f])[A-Za-z][a-z]{4,19}\d{0,3}(?![a-z\xc0-\u036f])")
_REPAIRS = 4
# A term in this share of the user's prompts counts half. A short history says little, so it is padded.
_HABITUAL = 0.08
_PADDING = 100
_SHORT_CHARS = 300
_END_CHARS = 180
# What a term keeps of its weight when it stands in neither end of a long prompt.
_PASTED = 0.6
_PART = 0.1  # and as a part of an identifier that an entry has
_CUT_WORD = re.compile(r"[A-Za-z0-9_]{1,30}\Z")
_PARAGRAPH = re.compile(r"\n\s*\n")
_URL = re.compile(r"\bhttps?://(?:www\.)?([\w.:@%+~/-]+)[!-~]*", re.ASCII)
# What a term keeps of its weight when only a URL has it, and how much of a prompt's URLs is read.
_LINKED, _LINKED_CHARS = 0.4, 200
# Only so much of each end of a prompt is searched for URLs.
_SEARCHED_CHARS = 8000


class PromptTerms(NamedTuple):
    """A prompt's passages and weighted terms, with misspellings repaired."""

    ends: tuple[str, ...]  # a short prompt whole, or what opens and what closes a long one
    terms: tuple[tuple[str, ...], ...]  # of each passage, in order
    weights: dict[str, float]  # from 0 to 1, for every term
    spread: dict[str, Spread]  # for the terms that an entry in reach has
    spelling: dict[str, str]  # the word that each term came from
    parts: dict[str, list[str]]  # of each identifier
    entries: int  # how many are in reach
    forms: dict[str, str]  # for entries' other forms of its words, their term and its own


def read(store: Store, prompt: str, within: Reach, chars: int) -> PromptTerms:
    prose, addresses = _without_urls(prompt)
    passages = _passages(prose, chars)
    distinct = set(terms(" ".join(passages)))
    linked = {term: word for word, its in words(addresses) for term in its if term not in distinct}
    spread = vocabulary.spread(store, ["", *distinct, *linked], within)
    entries = spread.pop("", Spread(0, 0)).in_reach
    strange = {term for term in distinct if term not in spread and not rarity.is_word(term)}
    if entries and strange and (repairs := _repairs(store, " ".join(passages), strange, within)):
        passages = tuple(
            _REPAIRABLE.sub(lambda m: repairs.get(m[0].lower(), m[0]), each) for each in passages
        )
        spread = vocabulary.spread(store, {*terms(" ".join(passages)), *linked}, within)
    typed = [words(passage) for passage in passages]
    spelling = linked | {term: word for each in typed for word, its in each for term in its}
    ends, weights = _ends(passages), _weights(store, spelling)
    for term in weights.keys() - terms(" ".join(ends)) if linked or len(ends) > 1 else ():
        weights[term] *= _LINKED if term in linked else _PASTED
    others = forms.others(store, spelling, weights) if entries else {}
    for other, counts in vocabulary.spread(store, others, within).items() if others else ():
        spread[others[other]] = max(counts, spread.get(others[other], counts))
    parts = {its[-1]: its[:-1] for each in typed for _, its in each if len(its) > 1}
    # An identifier that an entry has stands for itself. Entries that only have its parts must not outrank that one.
    known = {part for whole in parts.keys() & spread for part in parts[whole]}
    for part in known - {its[-1] for each in typed for _, its in each if its}:
        weights[part] *= _PART
    return PromptTerms(
        ends,
        tuple(tuple(term for _, its in each for term in its) for each in typed),
        weights,
        {term: counts for term, counts in spread.items() if weights.get(term)},
        spelling,
        parts,
        entries,
        others,
    )


def _without_urls(prompt: str) -> tuple[str, str]:
    """A prompt's own words, and the hosts and paths of its URLs. A prompt of URLs alone has these as its words."""
    if len(prompt) > 2 * _SEARCHED_CHARS:
        prompt = f"{prompt[:_SEARCHED_CHARS]} {prompt[-_SEARCHED_CHARS:]}"
    prose, addresses = _URL.sub("", prompt), " ".join(_URL.findall(prompt))[:_LINKED_CHARS]
    return (prose, addresses) if prose.strip() else (addresses, "")


def _passages(prompt: str, chars: int) -> tuple[str, ...]:
    """A short prompt whole, or the two ends of a long one, where typed words stand around pasted text."""
    prompt = prompt.strip()
    if len(prompt) <= _SHORT_CHARS:
        return (prompt,)
    half = min(chars, len(prompt)) // 2
    head, tail = prompt[:half], prompt[-half:]
    if len(prompt) <= chars:  # all of it is read, so no word may be lost at the cut
        head = _CUT_WORD.sub("", head)
        return head, prompt[len(head) :]
    return _CUT_WORD.sub("", head), _CUT_WORD.sub("", tail[::-1])[::-1]


def _ends(passages: tuple[str, ...]) -> tuple[str, ...]:
    if len(passages) == 1:
        return passages
    first, last = (_PARAGRAPH.split(passage.strip()) for passage in passages)
    return first[0][:_END_CHARS], last[-1][-_END_CHARS:]


def _weights(store: Store, wanted: Collection[str]) -> dict[str, float]:
    language = rarity.language(wanted)
    weights = {term: worth(term, language) for term in wanted}
    counts, prompts = steps.prompt_counts(store, [term for term in wanted if weights[term]])
    for term, count in counts.items():
        weights[term] /= 1 + (count / (prompts + _PADDING) / _HABITUAL) ** 2
    return weights


def worth(term: str, language: str = ENGLISH) -> float:
    """A term's weight: the root of its rarity, so that two ordinary shared words outweigh one rare name."""
    return sqrt(rarity.rarity(term, language))


def _repairs(store: Store, text: str, strange: set[str], within: Reach) -> dict[str, str]:
    """Spelling repairs: for each word unknown to the language and the entries, an entry's word one slip away."""
    plain = [word.lower() for word in _REPAIRABLE.findall(text)]
    unknown = dict.fromkeys(word for term, word in zip(stems(plain), plain, strict=True) if term in strange)
    repairs = {}
    for word in list(unknown)[:_REPAIRS]:
        slips = _slips(word)[::-1]  # of several with one stem, the likeliest slip stays
        spelt = {term: slip for term, slip in zip(stems(slips), slips, strict=True) if len(term) > 3}
        if found := vocabulary.spread(store, spelt, within):
            repairs[word] = spelt[max(found, key=lambda term: (len(term), found[term].in_reach, term))]
    return repairs


def _slips(word: str) -> list[str]:
    """Every spelling one slip from `word`: two letters swapped, or one dropped, added or changed.

    The first letter is kept, since it is seldom wrong.
    """
    cuts = [(word[:i], word[i:]) for i in range(1, len(word) + 1)]
    return [
        *(head + tail[1::-1] + tail[2:] for head, tail in cuts),
        *(head + tail[1:] for head, tail in cuts),
        *(head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in _LETTERS),
    ]
