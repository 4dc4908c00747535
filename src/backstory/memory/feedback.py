"""Marking an entry as not relevant to the prompt that brought it.

Nothing of the prompt is kept. The record names, by short digests, the entry's own words on which the
match rested, and the entry stays away from later prompts that match it on little else.
"""

from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Entry, Item, Recall
from backstory.store import feedback, ids, records
from backstory.store.database import Store


def mark(store: Store, recall_prefix: str, item_prefix: str, *, undo: bool = False) -> tuple[Recall, Entry]:
    """Marks an entry of a recall, or takes the mark back. Doing either twice changes nothing."""
    with store.writing():
        recall = ids.recall(store, recall_prefix)
        item = _item(recall, item_prefix)
        entry = ids.entry(store, item.id)
        if undo == ((recall.id, entry.id) in feedback.dismissed(store, [recall.id])):
            body = {
                "recall": recall.id,
                "entry": entry.id,
                "project": recall.project,
                "relevant": undo,
                "marks": item.marks,
            }
            records.append(store, "feedback", f"{recall.id}/{entry.id}", body)
        return recall, entry


def can_mark(recall: Recall, item: Item) -> bool:
    return recall.kind == "prompt" and item.id.startswith("ent_")


def _item(recall: Recall, prefix: str) -> Item:
    named = [item for item in recall.items if item.id.startswith(prefix.strip().lower())]
    if not named or not prefix.strip():
        handed = ", ".join(item.id for item in recall.items) or "nothing"
        raise NotFoundError(f"{recall.id} did not hand over {prefix!r}. It handed over {handed}.")
    if len(named) > 1:
        several = ", ".join(item.id for item in named)
        raise InvalidInputError(f"{prefix!r} begins several ids: {several}. Give more of it.")
    if not can_mark(recall, named[0]):
        raise InvalidInputError(
            f"Only an entry that came with a prompt can be marked, and {named[0].id} in {recall.id} is not one. "
            "To keep an entry out of briefs, change its scope with `backstory amend` or forget it."
        )
    return named[0]
