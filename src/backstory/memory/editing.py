"""Editing all of an entry at once, and taking a version back. Two entries become one only when the user says so."""

from backstory.errors import InvalidInputError
from backstory.memory import duplicates
from backstory.memory.entries import Draft, amend, clean_text, forget, remember, restore
from backstory.memory.triggers import lacking
from backstory.model import LEARNT, USER, Entry, Scope
from backstory.store import ids
from backstory.store.database import Store
from backstory.store.memory import entries, learning
from backstory.store.records.triggers import of_targets
from backstory.text.likeness import say_the_same


def edit(store: Store, old: Entry, draft: Draft, *, keep_both: bool = False, merge_with: str = "") -> Entry:
    """Gives the entry exactly the draft's fields: as a new version if the text or kind changed, or it was learnt.

    Raises NearDuplicateError if it would come to resemble another entry, unless the user has chosen to keep
    both or to merge it with that one.
    """
    text, scope = clean_text(draft.text), draft.scope or old.scope
    with store.writing():
        if (old := ids.entry(store, old.id)).superseded_by:
            raise InvalidInputError("This entry was changed meanwhile. Save again to replace that version.")
        if rival := _rival(store, old, text, scope):
            if rival.id == merge_with:
                forget(store, old.id)
                return remember(store, replacing(restore(store, rival.id), draft), scope).entry
            if not keep_both or is_same_text(rival, text):
                raise duplicates.NearDuplicateError(rival)
        entry = old
        if (text, draft.kind) != (old.text, old.kind) or old.author == LEARNT:
            entry = remember(store, draft._replace(supersedes=old.id), old.scope).entry
        return amend(
            store,
            entry.id,
            pinned=draft.pinned,
            scope=scope,
            add_cues=draft.cues,
            drop_cues=[cue for cue in entry.cues if cue not in draft.cues],
            add_triggers=draft.triggers,
            drop_triggers=lacking(old.triggers, draft.triggers),
        )


def replacing(old: Entry, draft: Draft) -> Draft:
    """The draft as the next version of an entry that says nearly the same, whose cues and pin it keeps."""
    return draft._replace(supersedes=old.id, cues=[*old.cues, *draft.cues], pinned=draft.pinned or None)


def take_back(store: Store, entry: Entry, author: str) -> None:
    """Brings back the version that an entry superseded, as a new one. An entry without one is forgotten."""
    if not (old := entries.get(store, entry.supersedes or "")):
        forget(store, entry.id, author)
        return
    draft = Draft(old.text, old.kind, old.scope, old.cues, supersedes=entry.id, author=old.author)
    sources = list(learning.turns(store, list(old.sources)))
    back = remember(store, draft._replace(sources=sources, at=old.at), old.scope).entry
    # Triggers hold for all versions of an entry, so those that came with this one have to be dropped.
    added = lacking(of_targets(store, [entry.id]), of_targets(store, [old.id]))
    amend(
        store,
        back.id,
        pinned=old.pinned if author == USER else None,
        drop_cues=[cue for cue in back.cues if cue in entry.cues and cue not in old.cues],
        drop_triggers=lacking(added, lacking(added, back.triggers)),
        author=author,
    )


def is_same_text(entry: Entry, text: str) -> bool:
    """Whether the text is the entry's own, so that one scope cannot hold both."""
    return entry.text.split() == text.split()


def _rival(store: Store, old: Entry, text: str, scope: Scope) -> Entry | None:
    """Another entry with this text, or one that the edit makes it resemble."""
    if (text, scope) == (old.text, old.scope):
        return None
    if same := [each for each in entries.with_text(store, text, scope) if each.id != old.id]:
        return same[0]
    near = duplicates.nearest(store, text, scope, other_than=old.id)
    # Two that were alike before were kept on purpose.
    return None if near and scope == old.scope and say_the_same(old.text, near.text) else near
