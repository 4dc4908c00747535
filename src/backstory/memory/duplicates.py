"""Noticing that a new entry says nearly what an old one does."""

from backstory.errors import InvalidInputError
from backstory.model import Entry, Scope
from backstory.store.database import Store
from backstory.store.memory import entries, vocabulary
from backstory.text.clean import one_line
from backstory.text.likeness import likeness, say_the_same
from backstory.text.rarity import rarity
from backstory.text.terms import terms

_SOUGHT_TERMS = 16
_COMPARED = 30


class NearDuplicateError(InvalidInputError):
    def __init__(self, entry: Entry) -> None:
        super().__init__(
            f'That is nearly the same as {entry.id}: "{one_line(entry.text, 160)}". '
            f"To replace it, add --supersedes {entry.id}; to keep both, add --force."
        )
        self.entry = entry


def nearest(store: Store, text: str, scope: Scope) -> Entry | None:
    """The active entry of this scope that is most like the text, if any is a near-duplicate."""
    words = set(terms(text))
    within = vocabulary.reach(store, scope.project, None, foreign=False)
    spread = vocabulary.spread(store, words, within)
    sought = sorted(spread, key=lambda term: (spread[term].in_store, -rarity(term), term))[:_SOUGHT_TERMS]
    similar = entries.numbered(store, vocabulary.matching(store, sought, within, _COMPARED)).values()
    same = [each for each in similar if each.scope == scope and say_the_same(text, each.text)]
    return max(same, default=None, key=lambda each: likeness(words, terms(each.text)))
