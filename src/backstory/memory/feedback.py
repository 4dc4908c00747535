"""Marking an entry or an earlier session as not relevant to the prompt that brought it.

Nothing of the prompt is kept. The record names, by short digests, the entry's own words on which the
match rested, and the entry stays away from later prompts that match it on little else.
"""

import re
import zlib
from collections.abc import Iterable, Mapping

from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Entry, Item, Recall
from backstory.store import ids
from backstory.store.database import Store
from backstory.store.memory import feedback
from backstory.text.terms import terms

Marked = dict[str, set[str]]  # the marks on each version of an entry

_MOST_MARKS = 12
# A later match is a new one when this share of its weight lies in other words.
_NEW_SHARE = 0.4
_READ_CHARS = 4000
# A word that a correction brings is another spelling of one that it took away, when they are this alike.
_RESPELT = 0.75
_MOST_RESPELT = 20
_OPEN = "?"  # before the mark of a word that counts neither as marked nor as new


def mark(store: Store, recall_prefix: str, item_prefix: str, *, undo: bool = False) -> tuple[Recall, Item]:
    """Marks an entry or an earlier session of a recall, or takes the mark back. Doing either twice changes nothing."""
    from backstory.store import journal  # hooks import this module, and only read
    from backstory.store.records.feedback import Feedback

    with store.writing():
        recall = ids.recall(store, recall_prefix)
        item = _item(recall, item_prefix)
        if not item.is_recap:
            ids.entry(store, item.id)  # refuses one that is purged
        if undo == ((recall.id, item.id) in feedback.dismissed(store, [recall.id])):
            body = Feedback(
                recall=recall.id,
                entry=item.id,
                project=recall.project,
                relevant=undo,
                marks=item.marks,
            )
            journal.append(store, f"{recall.id}/{item.id}", body)
        return recall, item


def can_mark(recall: Recall, item: Item) -> bool:
    was_matched = recall.kind == "prompt" or (bool(item.marks) and not item.is_cut)
    return item.is_recap or (item.id.startswith("ent_") and was_matched)


def _item(recall: Recall, prefix: str) -> Item:
    named = [item for item in recall.items if item.id.lower().startswith(prefix.strip().lower())]
    if not named or not prefix.strip():
        handed = ", ".join(item.id for item in recall.items) or "nothing"
        raise NotFoundError(f"{recall.id} did not hand over {prefix!r}. It handed over {handed}.")
    if len(named) > 1:
        several = ", ".join(item.id for item in named)
        raise InvalidInputError(f"{prefix!r} begins several ids: {several}. Give more of it.")
    if not can_mark(recall, named[0]):
        raise InvalidInputError(
            f"Only a recapped session, or an entry that matched a prompt or a tool call, can be marked, "
            f"and {named[0].id} in {recall.id} is neither. "
            "To keep an entry out of briefs, change its scope with `backstory amend` or forget it."
        )
    return named[0]


def marks(entry: str, shared: Mapping[str, float]) -> str:
    """For the ledger: digests of the heaviest of the terms that an entry shares with a prompt."""
    return " ".join(sorted(_digest(entry, term) for term in _heaviest(shared)))


def marked_words(entry: Entry, marked: str, text: str) -> list[str]:
    """The words of a prompt or call, as typed, that the marks of its match with an entry stand for."""
    its, wanted = set(terms(" ".join([entry.text, *entry.cues]))), set(marked.split())
    spelling: dict[str, str] = {}
    for word in re.findall(r"\w+", text[:_READ_CHARS]):
        for term in its.intersection(terms(word)):
            spelling.setdefault(term, word if word.isascii() or term not in word else term)
    return list(dict.fromkeys(word for term, word in spelling.items() if _digest(entry.id, term) in wanted))


def against(store: Store, entries: Iterable[Entry], project: str | None) -> dict[str, Marked]:
    """For those of the entries of which a version was marked in this project, the marks of all those matches."""
    by_id = {entry.id: entry for entry in entries}
    found: dict[str, Marked] = {}
    for entry, version, text, marked in feedback.of_entries(store, by_id, project):
        own = set(marked.split())
        found.setdefault(entry, {}).setdefault(version, set()).update(
            own, _carried_over(by_id[entry], version, own), _respelt(by_id[entry], version, text, own)
        )
    return found


def against_session(store: Store, session: str, project: str | None) -> Marked:
    """The marks of the matches of an earlier session that were marked in this project."""
    found = feedback.of_item(store, session, project)
    return {session: set(" ".join(found).split())} if found else {}


def _carried_over(entry: Entry, version: str, marked: set[str]) -> set[str]:
    """The marks of the entry's words that were marked under the terms of release 0.1.0."""
    if (text := " ".join([entry.text, *entry.cues])).isascii():
        return set()
    from backstory.text.languages.former_terms import successors

    return {_digest(version, term) for term in successors(text, lambda old: _digest(version, old) in marked)}


def _respelt(entry: Entry, version: str, text: str, marked: set[str]) -> set[str]:
    """The marks of the words that the entry spells otherwise than the `text` of its marked version did.

    A misspelt word that was not marked may have been in the prompt all the same, so its mark says that it is open.
    """
    if version == entry.id:
        return set()
    from difflib import get_close_matches

    before, now = set(terms(text[:_READ_CHARS])), set(terms(entry.text[:_READ_CHARS]))
    gone, come = (sorted(each)[:_MOST_RESPELT] for each in (before - now, now - before))
    return {
        ("" if _digest(version, old) in marked else _OPEN) + _digest(version, new)
        for old in gone
        for new in get_close_matches(old, come, 1, _RESPELT)
    }


def rests_on(marked: Marked, shared: Mapping[str, float]) -> bool:
    """Whether a match has little else than words that were marked."""

    def has_mark(term: str, sign: str = "") -> bool:
        return any(sign + _digest(version, term) in marked[version] for version in marked)

    heaviest = _heaviest(shared)
    heaviest = [term for term in heaviest if not has_mark(term, _OPEN)] or heaviest
    new = sum(shared[term] for term in heaviest if not has_mark(term))
    return new <= _NEW_SHARE * sum(shared[term] for term in heaviest)


def _heaviest(shared: Mapping[str, float]) -> list[str]:
    return sorted(shared, key=lambda term: (-shared[term], term))[:_MOST_MARKS]


def _digest(entry: str, term: str) -> str:
    """Twelve bits: enough to tell an entry's words apart, and too few to give one away."""
    return f"{zlib.crc32(f'{entry} {term}'.encode()) & 0xFFF:03x}"
