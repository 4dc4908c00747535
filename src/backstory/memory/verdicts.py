"""Taking back the verdict on a suggestion, and what accepting it did."""

from backstory.errors import InvalidInputError
from backstory.memory import editing
from backstory.memory.entries import restore
from backstory.memory.suggestions import decide, find
from backstory.model import USER
from backstory.store.database import Store
from backstory.store.memory import entries, suggestions
from backstory.store.memory.suggestions import Suggestion


def undo(store: Store, prefix: str) -> Suggestion:
    """Has a decided suggestion wait again, on every device. One that already waits stays as it is."""
    with store.writing():
        suggestion = find(store, prefix)
        if suggestion.status == "accepted":
            _take_back(store, suggestion)
        # Other devices may have decided on it under the ids of other wordings.
        for target in suggestions.decided_as(store, suggestion):
            decide(store, suggestion._replace(id=target), "waiting")
        return find(store, suggestion.id)


def _take_back(store: Store, suggestion: Suggestion) -> None:
    entry = entries.get(store, suggestions.changed_by(store, suggestion) or "")
    if not entry:
        raise InvalidInputError(
            f"{suggestion.id} is not known to have changed an entry, so there is nothing to undo. "
            "Edit or forget the entry itself."
        )
    if suggestion.reason == "forget":
        restore(store, entry.id)
    elif entry.superseded_by:
        raise InvalidInputError(
            f"The entry that {suggestion.id} made was edited since. Edit or forget {entry.superseded_by} instead."
        )
    else:
        editing.take_back(store, entry, USER)
