"""Paging through the sessions, latest first, so that each comes once although agents work on meanwhile."""

from typing import NamedTuple

from backstory.model import Session
from backstory.store.archive import sessions
from backstory.store.archive.search_index import POSITION_BITS
from backstory.store.database import Store
from backstory.store.families import FAMILY

# A session that has gone on since the first page keeps the place that it had then. A wholly new one has none.
_LAST_AT = f"""iif(coalesce(s.last_at, 0) <= :as_of, coalesce(s.last_at, 0), (
    SELECT max(at) FROM steps t WHERE at <= :as_of AND role IN ('user', 'assistant', 'action') AND NOT rewound
        AND t.number BETWEEN s.number << {POSITION_BITS} AND ((s.number + 1) << {POSITION_BITS}) - 1))"""


class SessionFilter(NamedTuple):
    """Filters for the session list; an empty field matches every session that a person attended."""

    project: str = ""
    agent: str = ""
    every_kind: bool = False


class Place(NamedTuple):
    """Where a session stands in the list."""

    as_of: int  # the time of the latest step when the first page was shown
    last_at: int
    number: int


class SessionPage(NamedTuple):
    sessions: list[Session]
    first: Place | None
    last: Place | None
    more: bool


def fetch(
    store: Store, wanted: SessionFilter, size: int, *, after: Place | None, before: Place | None, offset: int
) -> SessionPage:
    """The page after a place or the page before one. Without either, the page that begins at `offset`."""
    listed = f"""FROM sessions s WHERE {sessions.EXISTS} AND :agent IN ('', agent)
                 AND (:every_kind OR {sessions.ATTENDED}) AND (:project = '' OR s.project IN {FAMILY})"""
    edge, is_backwards = after or before, bool(before and not after)
    skipped = 0 if edge else offset
    if not edge:
        latest = store.value(f"SELECT coalesce(max(last_at), 0) {listed}", wanted._asdict())
        edge = Place(latest, latest + 1, 0)
    side, order = (">", "ASC") if is_backwards else ("<", "DESC")
    rows = store.rows(
        f"""SELECT {_LAST_AT} AS place, s.number {listed} AND (place, s.number) {side} (:last_at, :number)
            ORDER BY place {order}, s.number {order} LIMIT {size + 1} OFFSET {skipped:d}""",
        wanted._asdict() | edge._asdict(),
    )
    places = sorted((Place(edge.as_of, *row) for row in rows[:size]), reverse=True)
    # One may have been purged just now.
    found = [each for place in places for each in sessions.select(store, "WHERE number = ?", (place.number,))]
    first, last = (places[0], places[-1]) if places else (None, None)
    return SessionPage(found, first, last, bool(places) and (is_backwards or len(rows) > size))
