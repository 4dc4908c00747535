"""The search page."""

from starlette.responses import Response

from backstory.app.search import search
from backstory.archive.fixes import telling
from backstory.archive.search.finding import SearchRequest
from backstory.errors import InvalidInputError
from backstory.system.locks import is_held
from backstory.text import times
from backstory.web.visit import Paged, Visit, get

_PAGE_SIZE = 10


def _search(visit: Visit) -> Response:
    text, file, since, until = map(visit.query, ("q", "file", "since", "until"))
    if not (text or file):
        return visit.render("search.html", found=None, error="")
    try:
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
        )
        result = search(visit.store, None, request)
    except InvalidInputError as error:
        return visit.render("search.html", 400, found=None, error=str(error))
    found = result.found
    paged = Paged(found.sessions, visit.page, found.more)
    return visit.render(
        "search.html",
        found=found,
        fix=result.fix,
        fix_parts=telling.parts(result.fix) if result.fix else [],
        questions=result.questions,
        error="",
        paged=paged,
        syncing=is_held(visit.site.home, "sync"),
    )


ROUTES = [get("/search", _search)]
