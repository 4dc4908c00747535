"""The page of sessions that an address asks for, and the links to the pages beside it."""

from typing import NamedTuple

from backstory.model import Session
from backstory.store.listings import session_pages
from backstory.store.listings.session_pages import Place, SessionFilter
from backstory.web import bookmarks
from backstory.web.visit import Paged, Visit


class Shown(NamedTuple):
    paged: Paged[Session]
    back: dict[str, str | None]  # changes to the address's query
    onward: dict[str, str | None]


def requested(visit: Visit, wanted: SessionFilter, size: int) -> Shown:
    """An address with a page's number and no bookmark is counted from the latest session."""
    after, before, number = _place(visit, "after"), _place(visit, "before"), visit.page
    page = session_pages.fetch(
        visit.store, wanted, size, after=after, before=before, offset=(number - 1) * size
    )
    return Shown(
        Paged(page.sessions, number, page.more),
        {"after": None, "before": bookmarks.write(page.first or ()) if number > 2 else None},
        {"after": bookmarks.write(page.last or ()), "before": None},
    )


def _place(visit: Visit, name: str) -> Place | None:
    numbers = bookmarks.read(visit.query(name), len(Place._fields))
    return Place(*numbers) if numbers else None
