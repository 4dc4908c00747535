"""Finding the suggestions and entries that go against a suggestion."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

from backstory.memory import duplicates
from backstory.store.database import Store
from backstory.store.memory.suggestions import Head, Suggestion
from backstory.text.likeness import likeness
from backstory.text.subjects import subject_terms

# Two texts whose terms are this alike, and which are for and against the same thing, contradict each other.
SAME_MATTER = 0.5
# Each waiting suggestion is compared with each other one, so only the best so many are.
MOST_COMPARED = 500

_READ_CHARS = 1000
_NUMBER = re.compile(r"(?<![A-Za-z\d.])\d+(?:\.\d+)*")


def grouped(waiting: Sequence[Head]) -> dict[Head, list[Head]]:
    """Each suggestion with its conflicts. Those stand together in the best one's place, the newer first."""
    against: defaultdict[Head, list[Head]] = defaultdict(list)
    for one, other in combinations(waiting[:MOST_COMPARED], 2):
        if one.scope == other.scope and contradict(one.text, other.text):
            against[one].append(other)
            against[other].append(one)
    ordered = (each for head in waiting for each in sorted([head, *against[head]], key=lambda each: -each.at))
    return {each: against[each] for each in ordered}


def among_entries(store: Store, suggestion: Suggestion) -> list[Head]:
    """The entries of its scope that a suggestion goes against, apart from the one that it would replace."""
    similar = duplicates.similar(store, suggestion.text, suggestion.scope)
    return [
        Head(entry.id, entry.scope, entry.text, entry.at)
        for entry in similar
        if entry.id != suggestion.entry and contradict(entry.text, suggestion.text)
    ]


def contradict(one: str, other: str) -> bool:
    """Whether two texts are about the same matter, and take opposite sides or give other numbers."""
    first, second = _matter(one), _matter(other)
    # This spares most pairs the weighing.
    has_few_in_common = 4 * len(first & second) <= min(len(first), len(second))
    if has_few_in_common or likeness(first, second) < SAME_MATTER:
        return False
    return differ_in_number(one, other) or take_sides(one, other)


def differ_in_number(one: str, other: str) -> bool:
    """Whether each gives a number that the other lacks, for the same thing."""
    ours, theirs = (set(_NUMBER.findall(text[:_READ_CHARS])) for text in (one, other))
    first, second = _matter(one), _matter(other)
    return bool(ours - theirs and theirs - ours) and (first <= second or second <= first)


def take_sides(one: str, other: str) -> bool:
    """Whether only one of them is for most of the things that both name."""
    from backstory.text.quoting.stance import stance  # slow to import, and seldom needed

    shared = set(subject_terms(one)).intersection(subject_terms(other))
    ours, theirs = (stance(text[:_READ_CHARS]).favoured & shared for text in (one, other))
    return 2 * len(ours ^ theirs) > len(shared)


@lru_cache(2 * MOST_COMPARED)
def _matter(text: str) -> frozenset[str]:
    """What a text is about, without its numbers and the words that only make it a rule."""
    from backstory.text.phrasing.rules import essence  # its patterns take a while to compile

    return frozenset(essence(_NUMBER.sub(" ", text[:_READ_CHARS])).replace("¬", " ").split())
