"""Accepting, editing and rejecting suggestions."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from starlette.responses import Response

from backstory.archive.search.excerpts import Highlight, Passage, passage
from backstory.errors import InvalidInputError
from backstory.memory import review, suggestions
from backstory.memory.entries import amend
from backstory.store.archive import steps
from backstory.store.memory import entries
from backstory.store.memory.suggestions import Suggestion, Verdict
from backstory.text.clean import one_line
from backstory.web import entry_form
from backstory.web.entry_form import EntryForm
from backstory.web.visit import Visit, get, post

_PAGE_SIZE = 20
_QUOTED_CHARS = 320
_VERDICTS: dict[str, Verdict] = {"accepted": "accepted", "rejected": "rejected"}


class _Quoted(NamedTuple):
    speaker: str
    passage: Passage


def _list(visit: Visit) -> Response:
    found = visit.paged(partial(suggestions.waiting, visit.store, visit.query("project") or None), _PAGE_SIZE)
    return visit.render("suggestions.html", suggestions=found, **_for_rows(visit, found.rows))


def _review(visit: Visit) -> Response:
    found = suggestions.waiting(visit.store, visit.query("project") or None, limit=review.MOST)
    return visit.render(
        "review.html", suggestions=found, only_adds=review.only_adds, **_for_rows(visit, found)
    )


def _settle(visit: Visit) -> Response:
    verdicts = {name: _VERDICTS[value] for name, value in visit.form.items() if value in _VERDICTS}
    done = review.settle(visit.store, verdicts)
    return visit.redirect(
        "/suggestions", " ".join([done.summary, *(one_line(each, 200) for each in done.problems[:1])])
    )


def _for_rows(visit: Visit, found: Sequence[Suggestion]) -> dict[str, Any]:
    return {
        "concerned": {each.id: entries.get(visit.store, each.entry or "") for each in found},
        "quoted": {each.id: _quoted(visit, each) for each in found},
        "why": suggestions.why,
    }


def _quoted(visit: Visit, suggestion: Suggestion) -> _Quoted | None:
    """A suggestion's quotation, highlighted in the turn that it came from."""
    if not (quotation := suggestion.quotation):
        return None
    said = [step for turn in suggestion.turns[:5] for step in steps.starting_with(visit.store, turn, 1)]
    text = next((each.text for each in said if quotation in each.text), quotation)
    is_the_agents = any(each.role != "user" or each.form == "plan" for each in said[:1])
    start = text.index(quotation)
    shown = passage(text, [Highlight(start, start + len(quotation), 0)], _QUOTED_CHARS)
    return _Quoted("Agent" if is_the_agents else "You", shown)


def _about(visit: Visit, suggestion: Suggestion) -> dict[str, Any]:
    return {"template": "suggestion.html", "suggestion": suggestion, "quoted": _quoted(visit, suggestion)}


def _as_form(suggestion: Suggestion) -> EntryForm:
    return entry_form.filled(
        suggestion.text, suggestion.kind, suggestion.scope, suggestion.cues, triggers=suggestion.triggers
    )


def _accept(visit: Visit) -> Response:
    suggestion = suggestions.find(visit.store, visit.id)
    try:
        entry = suggestions.accept(visit.store, suggestion.id)
    except InvalidInputError as error:
        return entry_form.refused(visit, error, _as_form(suggestion), **_about(visit, suggestion))
    return visit.redirect("/suggestions", "Forgotten." if entry.forgotten else "Saved as an entry.")


def _edit(visit: Visit) -> Response:
    suggestion = suggestions.find(visit.store, visit.id)
    return entry_form.show(visit, _as_form(suggestion), **_about(visit, suggestion))


def _accept_edited(visit: Visit) -> Response:
    store, suggestion = visit.store, suggestions.find(visit.store, visit.id)
    try:
        draft = entry_form.draft(visit)
        with store.writing():
            entry = suggestions.accept(
                store,
                suggestion.id,
                text=draft.text,
                kind=draft.kind,
                scope=draft.scope,
                cues=draft.cues,
                pinned=draft.pinned or None,
                triggers=draft.triggers,
                force="force" in visit.form,
            )
            amend(store, entry.id, drop_cues=list(set(entry.cues) & set(suggestion.cues) - set(draft.cues)))
    except InvalidInputError as error:
        return entry_form.refused(visit, error, entry_form.sent(visit), **_about(visit, suggestion))
    return visit.redirect("/suggestions", "Saved as an entry.")


def _reject(visit: Visit) -> Response:
    suggestions.reject(visit.store, visit.id)
    return visit.redirect("/suggestions", "Rejected. It will not be suggested again.")


ROUTES = [
    get("/suggestions", _list),
    get("/suggestions/review", _review),
    post("/suggestions/review", _settle),
    get("/suggestions/{id}", _edit),
    post("/suggestions/{id}", _accept_edited),
    post("/suggestions/{id}/accept", _accept),
    post("/suggestions/{id}/reject", _reject),
]
