"""The search page."""

from starlette.responses import Response

from backstory.app.search import search
from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError
from backstory.text import times
from backstory.web import bookmarks
from backstory.web.visit import Paged, Visit, get

_PAGE_SIZE = 10


def _search(visit: Visit) -> Response:
    text, file, since, until = map(visit.query, ("q", "file", "since", "until"))
    if not (text or file):
        return visit.render("search.html", found=None, error="")
    try:
        shown = bookmarks.read(visit.query("shown"))
        first, last = times.period(since, until)
        request = SearchRequest(
            text,
            project=visit.query("project") or None,
            agent=visit.query("agent") or None,
            since=first,
            until=last,
            file=file or None,
            rank="density" if visit.query("rank") == "density" else "relevance",
            limit=_PAGE_SIZE,
            offset=(visit.page - 1) * _PAGE_SIZE,
            shown=shown,
        )
        result = search(visit.store, None, request)
    except InvalidInputError as error:
        return visit.render("search.html", 400, found=None, error=str(error))
    found = result.found
    earlier = shown[: max(visit.page - 2, 0) * _PAGE_SIZE]
    return visit.render(
        "search.html",
        found=found,
        fix=result.fix,
        questions=result.questions,
        error="",
        paged=Paged(found.sessions, visit.page, found.more),
        back={"shown": bookmarks.write(earlier)},
        onward={"shown": bookmarks.write([*shown, *(each.session.number for each in found.sessions)])},
    )


ROUTES = [get("/search", _search)]
