"""Telling whether two texts say the same."""

from collections.abc import Iterable

from backstory.text.rarity import rarity
from backstory.text.terms import terms

NEAR_DUPLICATE = 0.7
# Commoner words are grammar, and a rewording changes them freely.
_NAMES_A_THING = 0.15


def likeness(one: Iterable[str], other: Iterable[str]) -> float:
    """The share of two texts' terms that both have, from 0 to 1, with rare ones counting more."""
    first, second = set(one), set(other)
    weights = {term: 0.15 + rarity(term) for term in first | second}
    return sum(weights[term] for term in first & second) / (sum(weights.values()) or 1)


def say_the_same(one: str, other: str) -> bool:
    """One rewords the other, adds a little to it, or changes a number in it.

    Where each first line names a thing that the other text lacks, they say the same of different things.
    """
    first, second = set(terms(one)), set(terms(other))
    if likeness(first, second) < NEAR_DUPLICATE:
        return False
    return not (_names_more(one, second) and _names_more(other, first))


def _names_more(text: str, other: set[str]) -> bool:
    own = set(terms(text.partition("\n")[0])) - other
    return any(not term[0].isdigit() and rarity(term) >= _NAMES_A_THING for term in own)
