"""Accepting, editing and rejecting suggestions, and undoing that."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from starlette.responses import Response

from backstory.archive.search.excerpts import Highlight, Passage, passage
from backstory.errors import InvalidInputError
from backstory.memory import review, suggestions, verdicts
from backstory.store.archive import steps
from backstory.store.memory import entries
from backstory.store.memory.suggestions import Suggestion, Verdict, changed_by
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


def _list(visit: Visit, decided: bool = False) -> Response:
    store, project = visit.store, visit.query("project") or None
    found = visit.paged(
        partial(suggestions.decided if decided else suggestions.waiting, store, project), _PAGE_SIZE
    )
    rows = list(found.rows)
    # The one just decided keeps its place, so that its verdict can be undone and no other row moves under the pointer.
    row, skipped = visit.query("row")[:9], (found.number - 1) * _PAGE_SIZE
    place = (int(row) if row.isdecimal() else 0) - skipped
    if visit.query("decided") and 0 <= place < _PAGE_SIZE:
        last = suggestions.find(store, visit.query("decided"))
        rows[place:place] = [last] if last.status != "waiting" else []
    return visit.render(
        "suggestions.html",
        suggestions=found._replace(rows=rows),
        decided=decided,
        skipped=skipped,
        **_for_rows(visit, rows),
    )


def _review(visit: Visit) -> Response:
    project = visit.query("project") or None
    found = suggestions.waiting(visit.store, project, limit=review.MOST)
    return visit.render(
        "review.html",
        suggestions=found,
        total=suggestions.count(visit.store, project),
        only_adds=review.only_adds,
        **_for_rows(visit, found),
    )


def _settle(visit: Visit) -> Response:
    chosen = {name: _VERDICTS[value] for name, value in visit.form.items() if value in _VERDICTS}
    done = review.settle(visit.store, chosen)
    return visit.redirect(
        "/suggestions", " ".join([done.summary, *(one_line(each, 200) for each in done.problems[:1])])
    )


def _for_rows(visit: Visit, found: Sequence[Suggestion]) -> dict[str, Any]:
    accepted = (each for each in found if each.status == "accepted")
    return {
        "concerned": {each.id: entries.get(visit.store, each.entry or "") for each in found},
        "changed": {
            each.id: entries.get(visit.store, changed_by(visit.store, each) or "") for each in accepted
        },
        "rivals": {each.id: _rival(each) for each in found},
        "quoted": {each.id: _quoted(visit, each) for each in found},
        "why": suggestions.why,
    }


def _rival(suggestion: Suggestion) -> str | None:
    """The entry that a suggestion goes against and could replace, unless it is to replace another."""
    against = (each.id for each in suggestion.conflicts if each.id.startswith("ent_"))
    return None if suggestion.entry else next(against, None)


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
    suggestion = suggestions.with_conflicts(visit.store, suggestion)
    return {"template": "suggestion.html", "suggestion": suggestion, **_for_rows(visit, [suggestion])}


def _as_form(suggestion: Suggestion) -> EntryForm:
    return entry_form.filled(
        suggestion.text, suggestion.kind, suggestion.scope, suggestion.cues, triggers=suggestion.triggers
    )


def _shown_decided(suggestion: Suggestion) -> str:
    return f"/suggestions?decided={suggestion.id}"


def _accept(visit: Visit) -> Response:
    suggestion = suggestions.find(visit.store, visit.id)
    if suggestion.status == "accepted":
        return visit.redirect(_shown_decided(suggestion), "That was already accepted.")
    try:
        entry = suggestions.accept(visit.store, suggestion.id, supersedes=visit.form.get("supersedes"))
    except InvalidInputError as error:
        return entry_form.refused(visit, error, _as_form(suggestion), **_about(visit, suggestion))
    return visit.redirect(
        _shown_decided(suggestion), "Forgotten." if entry.forgotten else "Saved as an entry."
    )


def _edit(visit: Visit) -> Response:
    suggestion = suggestions.find(visit.store, visit.id)
    if suggestion.status != "waiting":
        return visit.redirect(_shown_decided(suggestion))
    return entry_form.show(visit, _as_form(suggestion), **_about(visit, suggestion))


def _accept_edited(visit: Visit) -> Response:
    suggestion = suggestions.find(visit.store, visit.id)
    try:
        draft = entry_form.draft(visit)
        entry = suggestions.accept(
            visit.store,
            suggestion.id,
            text=draft.text,
            kind=draft.kind,
            scope=draft.scope,
            cues=draft.cues,
            drop_cues=suggestion.cues,
            pinned=draft.pinned or None,
            triggers=draft.triggers,
            supersedes=visit.form.get("supersedes"),
            force="force" in visit.form,
        )
    except InvalidInputError as error:
        return entry_form.refused(visit, error, entry_form.sent(visit), **_about(visit, suggestion))
    return visit.redirect(_shown_decided(suggestion), entry_form.notice("Saved as an entry.", draft, entry))


def _reject(visit: Visit) -> Response:
    rejected = suggestions.reject(visit.store, visit.id)
    return visit.redirect(_shown_decided(rejected), "Rejected. It will not be suggested again.")


def _undo(visit: Visit) -> Response:
    verdicts.undo(visit.store, visit.id)
    return visit.redirect("/suggestions", "Undone. It waits for your verdict again.")


ROUTES = [
    get("/suggestions", _list),
    get("/suggestions/decided", partial(_list, decided=True)),
    get("/suggestions/review", _review),
    post("/suggestions/review", _settle),
    get("/suggestions/{id}", _edit),
    post("/suggestions/{id}", _accept_edited),
    post("/suggestions/{id}/accept", _accept),
    post("/suggestions/{id}/reject", _reject),
    post("/suggestions/{id}/undo", _undo),
]
