"""The list of projects, a project's story, one of its branches, and its known fixes."""

from functools import partial
from typing import NamedTuple

from starlette.responses import Response

from backstory.archive.fixes import known
from backstory.archive.recaps import card, pieces
from backstory.errors import NotFoundError
from backstory.memory import stale, switches
from backstory.model import Entry, Project, Scope, Session
from backstory.projects import identity
from backstory.store import projects
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.listings import browsing, project_work
from backstory.store.listings.session_pages import SessionFilter
from backstory.store.memory import entries
from backstory.web import bookmarks, session_paging
from backstory.web.visit import Paged, Visit, get

# A recap takes about 5 ms, and following up a failure about 1 ms. These keep each page quick.
_SESSIONS_SHOWN = 12
_FIXES_BESIDE, _EFFORT_BESIDE = 3, 30
_FIXES_SHOWN, _EFFORT = 10, 70
_ENTRIES_SHOWN = 5


class _Row(NamedTuple):
    summary: projects.Summary
    agents: dict[str, int]
    latest: Session | None


def _list(visit: Visit) -> Response:
    store, found = visit.store, projects.listed(visit.store)
    paged = visit.paged(lambda limit, offset: found[offset : offset + limit])
    rows = [
        _Row(
            each,
            project_work.agents(store, each.project.id),
            next(iter(sessions.listed(store, each.project.id, limit=1)), None),
        )
        for each in paged.rows
    ]
    return visit.render("projects.html", projects=Paged(rows, paged.number, paged.more))


def _wanted(visit: Visit) -> Project:
    """The project in the address or, if it was merged, the one that it is now a part of."""
    project = visit.project(visit.id)
    if not projects.is_known(visit.store, project.id):
        raise NotFoundError(f"No project has the id {visit.id!r}.")
    return project


def _story(visit: Visit) -> Response:
    store, project = visit.store, _wanted(visit)
    paged, back, onward = session_paging.requested(visit, SessionFilter(project.id), _SESSIONS_SHOWN)
    found = pieces.among(store, project.id, paged.rows)
    rules, rule_count = entries.standing(store, Scope(project.id), None, _ENTRIES_SHOWN)
    return visit.render(
        "project.html",
        project=project,
        agents=project_work.agents(store, project.id),
        is_paused=switches.is_paused(store, project.id),
        pieces=Paged(found, paged.number, paged.more),
        open=pieces.lately_open(found) if paged.number == 1 else [],
        back=back,
        onward=onward,
        card=card.of(store, project.id),
        rules=rules,
        rule_count=rule_count,
        stale=_stale(store, project.id),
        shown=_ENTRIES_SHOWN,
        known=known.in_project(store, project.id, most=_FIXES_BESIDE, effort=_EFFORT_BESIDE),
    )


def _stale(store: Store, project: str) -> list[Entry] | None:
    """None where there is no checkout to compare the entries with, as on a hub."""
    if not any(identity.checkout_of(place) == place for place in projects.places_here(store, project)):
        return None
    own = browsing.filtered_entries(store, browsing.EntryFilter(project=project), limit=-1)
    return [entry for entry in stale.marked(store, own, None, stale.AT_LEISURE) if entry.gone]


def _branch(visit: Visit) -> Response:
    project, branch = _wanted(visit), visit.query("name")
    paged = visit.paged(partial(pieces.sessions_on, visit.store, project.id, branch), _SESSIONS_SHOWN)
    if not paged.rows:
        raise NotFoundError(f"No session of {project.name} is on a branch {branch!r}.")
    piece = pieces.Piece(branch, [pieces.recap_of(visit.store, session) for session in paged.rows])
    return visit.render("project_branch.html", project=project, piece=piece, paged=paged)


def _fixes(visit: Visit) -> Response:
    project, after = _wanted(visit), bookmarks.read(visit.query("after"), 2)
    found = known.in_project(visit.store, project.id, most=_FIXES_SHOWN, effort=_EFFORT, after=after)
    onward = found.stopped_at and bookmarks.write(project_work.place_of(found.stopped_at))
    return visit.render("project_fixes.html", project=project, known=found, onward=onward)


ROUTES = [
    get("/projects", _list),
    get("/projects/{id}", _story),
    get("/projects/{id}/branch", _branch),
    get("/projects/{id}/fixes", _fixes),
]
