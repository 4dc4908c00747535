"""Noticing that a new entry says nearly what an old one does."""

from collections.abc import Sequence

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


def nearest(store: Store, text: str, scope: Scope, other_than: str = "") -> Entry | None:
    """The active entry of this scope that is most like the text, if any is a near-duplicate."""
    same = [
        each
        for each in similar(store, text, scope)
        if each.id != other_than and say_the_same(text, each.text)
    ]
    return max(same, default=None, key=lambda each: likeness(terms(text), terms(each.text)))


def similar(store: Store, text: str, scope: Scope) -> list[Entry]:
    """The active entries of this scope that share the text's rarest words."""
    within = vocabulary.reach(store, scope.project, None, foreign=False)
    spread = vocabulary.spread(store, set(terms(text)), within)
    sought = sorted(spread, key=lambda term: (spread[term].in_store, -rarity(term), term))[:_SOUGHT_TERMS]
    found = entries.numbered(store, vocabulary.matching(store, sought, within, _COMPARED)).values()
    return [each for each in found if each.scope == scope]


def cues_after(old: Entry | None, text: str, given: Sequence[str]) -> list[str]:
    """The cues of an entry that supersedes `old`. Those given replace the old ones only if it says something else."""
    keeps = old and (not given or say_the_same(old.text, text))
    return list(dict.fromkeys([*given, *(old.cues if old and keeps else ())]))


def cues_left(old: Entry, new: Entry) -> str:
    """A sentence that names the cues which a correction did not take along; empty if it took all."""
    left = [cue for cue in old.cues if cue not in new.cues]
    return f"These cues stayed with the earlier version: {'; '.join(left)}." if left else ""
