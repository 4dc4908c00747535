"""Writing entries. Text never changes: a correction is a new entry, and all else is a small record."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory import duplicates, triggers
from backstory.model import LEARNT, NO_TRIGGERS, USER, Entry, EntryKind, Scope, Triggers
from backstory.store import ids, journal
from backstory.store.database import Store, new_id
from backstory.store.memory import entries
from backstory.store.records.entries import Amendment, NewEntry
from backstory.text.clean import one_line, printable
from backstory.text.fence import without_blocks
from backstory.text.secrets.redact import redact

MAX_TEXT_CHARS = 20_000
MAX_CUES = 30
MAX_CUE_CHARS = 200
MAX_SOURCES = 50


class Draft(NamedTuple):
    """An entry to be saved. What is None comes from the entry that it supersedes, if any."""

    text: str
    kind: EntryKind | None = None
    scope: Scope | None = None
    cues: Sequence[str] = ()
    sources: Sequence[str] = ()
    supersedes: str | None = None
    pinned: bool | None = None
    author: str = USER
    imported_from: str | None = None
    at: int | None = None
    triggers: Triggers = NO_TRIGGERS  # added to those of the entry that it supersedes


class Saved(NamedTuple):
    entry: Entry
    is_new: bool


def remember(
    store: Store, draft: Draft, here: Scope, *, force: bool = False, keep_similar: bool = False
) -> Saved:
    """Saves an entry, by default for `here`. An exact duplicate returns the one that is there.

    A near-duplicate is refused, unless it is a correction, comes from a memory file, or either flag is set.
    """
    text, cues = clean_text(draft.text), clean_cues(draft.cues)
    if len(draft.sources) > MAX_SOURCES:
        raise InvalidInputError(f"An entry can have at most {MAX_SOURCES} sources.")
    with store.writing():
        old = _correctable(store, draft.supersedes) if draft.supersedes else None
        scope = draft.scope or (old.scope if old else here)
        same = next(iter(entries.with_text(store, text, scope)), None)
        # The same words may supersede themselves, to change the kind or, for the user, to respace or confirm them.
        is_taken_over = same and draft.author == USER and (same.text != text or same.author == LEARNT)
        if same and not (same == old and (is_taken_over or draft.kind not in (None, same.kind))):
            return Saved(_repeated(store, same, old, draft, force), is_new=False)
        may_repeat = force or keep_similar or old or draft.imported_from
        if not may_repeat and (similar := duplicates.nearest(store, text, scope)):
            raise duplicates.NearDuplicateError(similar)
        entry = new_id("ent")
        body = NewEntry(
            text=text,
            kind=draft.kind or (old.kind if old else "fact"),
            **scope._asdict(),
            cues=duplicates.cues_after(old, text, cues)[:MAX_CUES],
            sources=[ids.turn(store, source).id for source in draft.sources],
            pinned=bool(old and old.pinned) if draft.pinned is None else draft.pinned,
            author=draft.author,
            imported_from=draft.imported_from,
            supersedes=old.id if old else None,
            lineage=entries.lineage(store, old.id) if old else entry,
            forgotten=bool(old and old.forgotten) and draft.author != USER,
        )
        journal.append(store, entry, body, draft.at)
        if old and draft.author == USER and (chosen := _differences(body, old)):
            # Other devices cannot always tell a choice in a correction from what it took over.
            journal.append(store, entry, Amendment(**chosen), draft.at)
        if any(draft.triggers):
            triggers.change(store, entry, ids.entry(store, entry).triggers, draft.author, draft.triggers)
        return Saved(ids.entry(store, entry), is_new=True)


def _differences(new: NewEntry, old: Entry) -> dict[str, Any]:
    scope = Scope(new.project, new.domain)
    flags = {
        name: getattr(new, name)
        for name in ("pinned", "forgotten")
        if getattr(new, name) != getattr(old, name)
    }
    return flags | (scope._asdict() if scope != old.scope else {})


def _correctable(store: Store, prefix: str) -> Entry:
    old = ids.entry(store, prefix)
    if old.superseded_by:
        raise InvalidInputError(
            f"{old.id} was already superseded by {old.superseded_by}. Supersede that one."
        )
    return old


def _repeated(store: Store, same: Entry, old: Entry | None, draft: Draft, force: bool) -> Entry:
    if same.forgotten and not force:
        raise InvalidInputError(
            f"That is the text of {same.id}, which was forgotten. To bring it back, "
            f"run `backstory restore {same.id}` or add --force."
        )
    if old and old.id != same.id:
        if (kind := draft.kind or old.kind) != same.kind and not draft.imported_from:
            raise InvalidInputError(
                f"That is already the text of {same.id}, a {same.kind}, which cannot stand in for a {kind}. "
                f"Word it differently, or forget {old.id}."
            )
        forget(store, old.id, draft.author)  # what replaces it is already there
        draft = draft._replace(pinned=draft.pinned or old.pinned or None, cues=[*draft.cues, *old.cues])
        amend(store, same.id, add_triggers=old.triggers, author=draft.author)
    if same.forgotten:
        restore(store, same.id, draft.author)
    if same.imported_from and same.imported_from != draft.imported_from:
        # Now saved on purpose, it no longer depends on the memory file.
        _change(store, same, draft.author, imported_from=None)
    return amend(
        store,
        same.id,
        pinned=draft.pinned,
        add_cues=draft.cues,
        add_triggers=draft.triggers,
        author=draft.author,
    )


def amend(
    store: Store,
    prefix: str,
    *,
    pinned: bool | None = None,
    scope: Scope | None = None,
    add_cues: Sequence[str] = (),
    drop_cues: Sequence[str] = (),
    add_triggers: Triggers = NO_TRIGGERS,
    drop_triggers: Triggers = NO_TRIGGERS,
    author: str = USER,
) -> Entry:
    with store.writing():
        entry = ids.entry(store, prefix)
        if entry.superseded_by:
            raise InvalidInputError(f"{entry.id} was superseded by {entry.superseded_by}. Amend that one.")
        if any(add_triggers) or any(drop_triggers):
            triggers.change(store, entry.id, entry.triggers, author, add_triggers, drop_triggers)
            entry = ids.entry(store, entry.id)
        change: dict[str, Any] = scope._asdict() if scope and scope != entry.scope else {}
        if pinned not in (None, entry.pinned):
            change["pinned"] = pinned
        if missing := set(drop_cues) - set(entry.cues):
            raise NotFoundError(f"{entry.id} has no cue {missing.pop()!r}.")
        if drop_cues:
            change["drop_cues"] = list(drop_cues)
        kept = [cue for cue in entry.cues if cue not in drop_cues]
        if added := [cue for cue in clean_cues([*kept, *add_cues]) if cue not in kept]:
            change["add_cues"] = added
        return _change(store, entry, author, **change) if change else entry


def forget(store: Store, prefix: str, author: str = USER) -> Entry:
    entry = _current(store, prefix)
    return entry if entry.forgotten else _change(store, entry, author, forgotten=True)


def restore(store: Store, prefix: str, author: str = USER) -> Entry:
    entry = _current(store, prefix)
    return _change(store, entry, author, forgotten=False) if entry.forgotten else entry


def _current(store: Store, prefix: str) -> Entry:
    """The current version of the entry, whichever version is named."""
    entry = ids.entry(store, prefix)
    return ids.entry(store, entry.superseded_by) if entry.superseded_by else entry


def _change(store: Store, entry: Entry, author: str, **change: Any) -> Entry:
    journal.append(store, entry.id, Amendment(author=author, **change))
    return ids.entry(store, entry.id)


def clean_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARS:
        raise InvalidInputError(
            f"An entry holds at most {MAX_TEXT_CHARS:,} characters. Split it, or save the gist."
        )
    if not printable(text).strip():
        raise InvalidInputError("An entry needs some text.")
    if not (text := redact(printable(without_blocks(text))).strip()):
        raise InvalidInputError("That is a block that Backstory handed over; its entries are already saved.")
    return "\n".join(line.rstrip() for line in text.split("\n"))


def clean_cues(cues: Sequence[str]) -> list[str]:
    if len(set(cues)) > MAX_CUES or any(len(cue) > MAX_CUE_CHARS for cue in cues):
        raise InvalidInputError(
            f"An entry can have at most {MAX_CUES} cues, of {MAX_CUE_CHARS} characters each."
        )
    return list(
        dict.fromkeys(filter(None, (one_line(redact(printable(cue)), MAX_CUE_CHARS) for cue in cues)))
    )


def domain_scope(name: str) -> Scope:
    domain = unicodedata.normalize("NFKC", name).strip().lower()
    if not re.fullmatch(r"\w[\w.:+#/-]{0,63}(?<![.:/])", domain):
        raise InvalidInputError(
            f"{name[:80]!r} is not a domain. Use a short name without spaces, such as python."
        )
    return Scope(domain=domain)
