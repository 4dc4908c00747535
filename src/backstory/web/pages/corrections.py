"""A recap's and a fix's own pages, on which the user marks them as wrong, corrects them, or takes that back."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup
from starlette.responses import Response

from backstory.app.views import recaps as recap_views
from backstory.archive import correcting
from backstory.archive.fixes import finding, telling
from backstory.archive.fixes.fix import Fix
from backstory.archive.recaps import recap
from backstory.archive.recaps.quotation import Quotation
from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory.entries import Draft, remember
from backstory.model import Scope, Session
from backstory.store.archive import corrections, sessions, steps
from backstory.store.database import Store
from backstory.text.clean import one_line
from backstory.web import markdown
from backstory.web.templating import address
from backstory.web.visit import Visit, get, post


class _Subject(NamedTuple):
    """A session's recap, or one of its fixes."""

    session: Session
    fix: Fix | None = None

    @property
    def step(self) -> str | None:
        return self.fix.failed.step.id if self.fix else None

    @property
    def address(self) -> str:
        return _fix_address(self.fix) if self.fix else _recap_address(self.session)


def _recap_address(session: Session) -> str:
    return address(session).replace("/sessions/", "/recaps/", 1)


def _fix_address(fix: Fix) -> str:
    return f"/fixes/{quote(fix.failed.step.id, safe='')}"


def _recap(visit: Visit) -> _Subject:
    if not (session := sessions.get(visit.store, visit.request.path_params["agent"], visit.id)):
        raise NotFoundError(f"No session has the id {visit.id!r}.")
    return _Subject(session)


def _fix(visit: Visit) -> _Subject:
    step = steps.get(visit.store, visit.id)
    if not (fix := step and finding.of_step(visit.store, step)):
        raise NotFoundError(f"No failed command with the id {visit.id!r} has a fix.")
    return _Subject(fix.session, fix)


def _show(visit: Visit, subject: _Subject, error: InvalidInputError | None = None) -> Response:
    correction = corrections.of(visit.store, subject.session, subject.step)
    told = None if subject.fix else recap.derived(visit.store, subject.session)
    return visit.render(
        "correction.html",
        400 if error else 200,
        subject=subject,
        correction=correction,
        quotations=recap_views.quotations(told) if told else {},
        work=recap_views.work(told) if told else {},
        text=visit.form.get("text", correction.text if correction else ""),
        most_chars=correcting.MAX_CHARS,
        error=error,
    )


def _change(visit: Visit, subject: _Subject) -> Response:
    text = visit.form.get("text", "").replace("\r\n", "\n")
    if "undo" in visit.form:
        correcting.unmark(visit.store, subject.session, subject.step)
        return visit.redirect(subject.address, "Undone. Agents can be given it again.")
    try:
        if "entry" in visit.form:
            return _replace_by_entry(visit, subject, text)
        correcting.mark(visit.store, subject.session, subject.step, text)
    except InvalidInputError as error:
        return _show(visit, subject, error)
    said = (
        "Saved. Agents get your words instead."
        if text.strip()
        else "Marked as wrong. Agents no longer get it."
    )
    return visit.redirect(subject.address, said)


def _replace_by_entry(visit: Visit, subject: _Subject, text: str) -> Response:
    """The entry has the error as its cue, so that it comes up where the fix did."""
    draft = Draft(text, "lesson", cues=[subject.fix.error]) if subject.fix else Draft(text, "fact")
    with visit.store.writing():
        saved = remember(visit.store, draft, Scope(subject.session.project))
        correcting.mark(visit.store, subject.session, subject.step)
    return visit.redirect(address(saved.entry), "Saved. What was wrong is no longer handed over.")


def _quoted(store: Store, quotation: Quotation, chars: int) -> Markup:
    """An agent's Markdown marks are dropped. A person's words, and an error's, keep every character."""
    if not ((step := steps.get(store, quotation.turn)) and markdown.is_typed(step)):
        return markdown.render_line(quotation.line(chars))
    parts = (one_line(quotation.about, chars // 2), one_line(quotation.text, chars))
    return markdown.as_typed(" → ".join(filter(None, parts)))


# What the macros for recaps and fixes call, so that any page can include them as they are.
GLOBALS: dict[str, Callable[..., object]] = {
    "correction_of": corrections.of,
    "fix_address": _fix_address,
    "parts_of": telling.parts,
    "quoted": _quoted,
    "recap_address": _recap_address,
    "remedy_of": telling.remedy,
}
ROUTES = [
    get("/recaps/{agent}/{id:path}", lambda visit: _show(visit, _recap(visit))),
    post("/recaps/{agent}/{id:path}", lambda visit: _change(visit, _recap(visit))),
    get("/fixes/{id}", lambda visit: _show(visit, _fix(visit))),
    post("/fixes/{id}", lambda visit: _change(visit, _fix(visit))),
]
