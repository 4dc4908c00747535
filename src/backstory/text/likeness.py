"""Telling whether two texts say the same."""

from collections.abc import Iterable

from backstory.text.invisible import visible
from backstory.text.rarity import rarity
from backstory.text.subjects import subject_terms
from backstory.text.terms import terms

NEAR_DUPLICATE = 0.7


def likeness(one: Iterable[str], other: Iterable[str]) -> float:
    """The share of two texts' terms that both have, from 0 to 1, with rare ones counting more."""
    first, second = set(one), set(other)
    weights = {term: 0.15 + rarity(term) for term in first | second}
    return sum(weights[term] for term in first & second) / (sum(weights.values()) or 1)


def say_the_same(one: str, other: str) -> bool:
    """Nearly all their terms are the same: one rewords the other, or adds a little to it.

    Where each first line names a thing that the other text lacks, they say the same of different things.
    """
    one, other = visible(one), visible(other)
    is_alike = likeness(terms(one), terms(other)) >= NEAR_DUPLICATE
    return is_alike and not (_names_more(one, other) and _names_more(other, one))


def _names_more(text: str, other: str) -> bool:
    own = set(subject_terms(text.partition("\n")[0])).difference(subject_terms(other))
    return not all(map(str.isdigit, own))  # another number is rather a correction
