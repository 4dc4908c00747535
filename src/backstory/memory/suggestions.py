"""Suggestions: candidate entries, which are never recalled until the user accepts them."""

from collections.abc import Sequence
from typing import Any, Literal

from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory import conflicts, editing
from backstory.memory.entries import (
    MAX_CUES,
    MAX_SOURCES,
    Draft,
    Saved,
    clean_text,
    forget,
    remember,
    restore,
)
from backstory.memory.triggers import change as change_triggers
from backstory.model import NO_TRIGGERS, RULE_KINDS, Entry, EntryKind, Scope, Triggers
from backstory.store import ids, journal
from backstory.store.database import Store
from backstory.store.memory import entries, suggestions
from backstory.store.memory.suggestions import Head, Suggestion, Verdict
from backstory.store.records.suggestions import SuggestionChange
from backstory.store.records.triggers import of_targets
from backstory.text import times

_SHOWN = 5


def waiting(store: Store, project: str | None, *, limit: int, offset: int = 0) -> list[Suggestion]:
    """A project's waiting suggestions with those of no project, or all of them: best first, and conflicts together."""
    grouped = conflicts.grouped(suggestions.waiting_heads(store, project))
    return [
        _with_conflicts(store, _readable(store, suggestion), against)
        for head, against in list(grouped.items())[offset:][:limit]
        for suggestion in suggestions.with_ids(store, [head.id])
    ]


def decided(store: Store, project: str | None, *, limit: int, offset: int = 0) -> list[Suggestion]:
    """The accepted and rejected suggestions, the latest verdict first."""
    return [_readable(store, each) for each in suggestions.decided(store, project, limit, offset)]


def with_conflicts(store: Store, suggestion: Suggestion) -> Suggestion:
    """One suggestion with what goes against it, as `waiting` gives it."""
    heads = suggestions.waiting_heads(store, suggestion.scope.project)[: conflicts.MOST_COMPARED]
    others = (each for each in heads if each.scope == suggestion.scope)
    return _with_conflicts(
        store, suggestion, [each for each in others if conflicts.contradict(each.text, suggestion.text)]
    )


def _with_conflicts(store: Store, suggestion: Suggestion, against: Sequence[Head]) -> Suggestion:
    if suggestion.reason == "forget":
        return suggestion
    shown = suggestions.with_ids(store, [each.id for each in against])  # each in the wording that is listed
    others = [Head(each.id, each.scope, each.text, each.at) for each in shown if each.id != suggestion.id]
    return suggestion._replace(conflicts=(*others, *conflicts.among_entries(store, suggestion)))


def count(store: Store, project: str | None) -> int:
    return suggestions.count_waiting(store, project)


def find(store: Store, prefix: str) -> Suggestion:
    found = suggestions.starting_with(store, prefix.strip().lower(), _SHOWN) if prefix.strip() else []
    if not found:
        raise NotFoundError(f"No suggestion has the id {prefix!r}.")
    if len(found) > 1:
        names = ", ".join(each.id for each in found)
        raise InvalidInputError(f"{prefix!r} begins several ids: {names}. Give more of it.")
    return _readable(store, found[0])


def _readable(store: Store, suggestion: Suggestion) -> Suggestion:
    """Adds its triggers and, to a request to forget, its entry's text, of which it keeps no copy."""
    entry = entries.get(store, suggestion.entry) if suggestion.entry else None
    # Taking an acceptance back made a further version, which is now the one to replace.
    if (
        entry
        and entry.superseded_by
        and suggestion.status == "waiting"
        and suggestions.is_reopened(store, suggestion)
    ):
        suggestion = suggestion._replace(entry=entry.superseded_by)
    return suggestion._replace(
        text=entry.text if entry and suggestion.reason == "forget" else suggestion.text,
        triggers=of_targets(store, [suggestion.id]),
    )


def accept(
    store: Store,
    prefix: str,
    *,
    text: str | None = None,
    kind: EntryKind | None = None,
    scope: Scope | None = None,
    cues: Sequence[str] = (),
    drop_cues: Sequence[str] = (),
    pinned: bool | None = None,
    triggers: Triggers | None = None,
    supersedes: str | None = None,
    force: bool = False,
) -> Entry:
    """Does what is suggested, with any edits, as the user. Returns the entry that was saved or forgotten."""
    with store.writing():
        suggestion = find(store, prefix)
        if suggestion.status == "accepted":
            raise InvalidInputError(f"{suggestion.id} was already accepted.")
        if suggestion.reason == "forget":
            saved = Saved(forget(store, suggestion.entry or ""), is_new=True)
        else:
            draft = as_draft(suggestion)._replace(
                text=suggestion.text if text is None else text,
                kind=kind or suggestion.kind,
                scope=scope or suggestion.scope,
                cues=list(dict.fromkeys([*(cue for cue in suggestion.cues if cue not in drop_cues), *cues])),
                pinned=pinned,
                triggers=suggestion.triggers if triggers is None else triggers,
                supersedes=supersedes or suggestion.entry,
            )
            saved = _save(store, suggestion, draft, force)
        decide(store, suggestion, "accepted", saved.entry.id if saved.is_new else None)
        return saved.entry


def _save(store: Store, suggestion: Suggestion, draft: Draft, force: bool) -> Saved:
    if draft.supersedes:
        kept = [cue for cue in ids.entry(store, draft.supersedes).cues if cue not in draft.cues]
        draft = draft._replace(cues=[*draft.cues, *kept[: max(MAX_CUES - len(draft.cues), 0)]])
    elif suggestions.is_reopened(store, suggestion):
        same = entries.with_text(store, clean_text(draft.text), draft.scope or suggestion.scope)
        if same and same[0].forgotten:  # by taking the acceptance back
            again = draft._replace(pinned=bool(draft.pinned))
            return Saved(editing.edit(store, restore(store, same[0].id), again), is_new=True)
    return remember(store, draft, suggestion.scope, force=force)


def as_draft(suggestion: Suggestion) -> Draft:
    return Draft(
        suggestion.text,
        suggestion.kind,
        suggestion.scope,
        cues=suggestion.cues,
        sources=suggestion.turns[:MAX_SOURCES],
        supersedes=suggestion.entry,
    )


def reject(store: Store, prefix: str) -> Suggestion:
    """Rejects a suggestion until that is undone: in its scope, on every device, however often it is said again."""
    with store.writing():
        suggestion = find(store, prefix)
        if suggestion.status == "accepted":
            raise InvalidInputError(
                f"{suggestion.id} was already accepted. Undo that first, or forget its entry."
            )
        if suggestion.status == "waiting":
            decide(store, suggestion, "rejected")
    return suggestion._replace(status="rejected")


def propose(store: Store, suggestion: Suggestion) -> None:
    """Stores what an agent asked for, to wait for the user."""
    fields = {
        name: getattr(suggestion, name) for name in ("gist", "reason", "kind", "text", "author", "entry")
    }
    body = SuggestionChange(**fields, **suggestion.scope._asdict(), cues=list(suggestion.cues))
    with store.writing():
        journal.append(store, suggestion.id, body)
        change_triggers(store, suggestion.id, NO_TRIGGERS, suggestion.author, suggestion.triggers)


def decide(
    store: Store, suggestion: Suggestion, verdict: Verdict | Literal["waiting"], entry: str | None = None
) -> None:
    """Records a verdict, with the entry that it changed."""
    body = SuggestionChange(gist=suggestion.gist, verdict=verdict, entry=entry, **suggestion.scope._asdict())
    journal.append(store, suggestion.id, body)


def why(suggestion: Suggestion) -> str:
    """A few words on where it comes from."""
    often = f" {len(suggestion.turns)} times" if len(suggestion.turns) > 1 else ""
    is_rule = suggestion.kind in RULE_KINDS
    return {
        "learnt": f"learnt: you said this{often}" if is_rule else "learnt from your history",
        "rule": f"you said this{often}",
        "correction": f"you made this correction{often}",
        "remember": f"{suggestion.author} asks to save this, without your words for it",
        "supersede": f"{suggestion.author} asks to replace {suggestion.entry} with this",
        "forget": f"{suggestion.author} asks to forget {suggestion.entry}",
    }.get(suggestion.reason, f"{suggestion.author} proposes this")  # a later version may have other reasons


def as_json(suggestion: Suggestion) -> dict[str, Any]:
    fields = (
        "id",
        "status",
        "reason",
        "kind",
        "text",
        "cues",
        "quotation",
        "turns",
        "entry",
        "author",
    )
    return {name: getattr(suggestion, name) for name in fields} | {
        "scope": suggestion.scope.kind,
        **suggestion.scope._asdict(),
        **suggestion.triggers._asdict(),
        "conflicts": [each.id for each in suggestion.conflicts],
        "at": times.iso(suggestion.at),
    }
