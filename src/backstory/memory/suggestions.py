"""Suggestions: candidate entries, which are never recalled until the user accepts them."""

from collections.abc import Sequence
from typing import Any

from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory.entries import MAX_SOURCES, Draft, forget, remember
from backstory.memory.triggers import change as change_triggers
from backstory.model import NO_TRIGGERS, RULE_KINDS, Entry, EntryKind, Scope, Triggers
from backstory.store import journal
from backstory.store.database import Store
from backstory.store.memory import entries, suggestions
from backstory.store.memory.suggestions import Suggestion, Verdict
from backstory.store.records.suggestions import SuggestionChange
from backstory.store.records.triggers import of_targets
from backstory.text import times

_SHOWN = 5


def waiting(store: Store, project: str | None, *, limit: int, offset: int = 0) -> list[Suggestion]:
    """A project's waiting suggestions with those of no project, or all of them, best first."""
    return [_readable(store, each) for each in suggestions.waiting(store, project, limit, offset)]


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
    entry = entries.get(store, suggestion.entry or "") if suggestion.reason == "forget" else None
    return suggestion._replace(
        text=entry.text if entry else suggestion.text, triggers=of_targets(store, [suggestion.id])
    )


def accept(
    store: Store,
    prefix: str,
    *,
    text: str | None = None,
    kind: EntryKind | None = None,
    scope: Scope | None = None,
    cues: Sequence[str] = (),
    pinned: bool | None = None,
    triggers: Triggers | None = None,
    force: bool = False,
) -> Entry:
    """Does what is suggested, with any edits, as the user. Returns the entry that was saved or forgotten."""
    with store.writing():
        suggestion = find(store, prefix)
        if suggestion.status == "accepted":
            raise InvalidInputError(f"{suggestion.id} was already accepted.")
        if suggestion.reason == "forget":
            entry = forget(store, suggestion.entry or "")
        else:
            draft = as_draft(suggestion)._replace(
                text=suggestion.text if text is None else text,
                kind=kind or suggestion.kind,
                scope=scope or suggestion.scope,
                cues=[*suggestion.cues, *cues],
                pinned=pinned,
                triggers=suggestion.triggers if triggers is None else triggers,
            )
            entry = remember(store, draft, suggestion.scope, force=force).entry
        decide(store, suggestion, "accepted")
        return entry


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
    """Rejects a suggestion for good: in its scope, on every device, however often it is said again."""
    with store.writing():
        suggestion = find(store, prefix)
        if suggestion.status == "accepted":
            raise InvalidInputError(f"{suggestion.id} was already accepted. Forget its entry instead.")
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


def decide(store: Store, suggestion: Suggestion, verdict: Verdict) -> None:
    body = SuggestionChange(gist=suggestion.gist, verdict=verdict, **suggestion.scope._asdict())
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
        "at": times.iso(suggestion.at),
    }
