"""Building the UI's web application from its pages."""

import mimetypes
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from backstory.model import Env
from backstory.web import templating
from backstory.web.access import Access
from backstory.web.guard import Guard
from backstory.web.pages import (
    corrections,
    entries,
    freshness,
    overview,
    projects,
    recalls,
    search,
    sessions,
    sign_in,
    suggestions,
    trial,
)
from backstory.web.visit import Site, Tab, Visit, get

_TABS = (
    Tab("Overview", "/", "overview"),
    Tab("Projects", "/projects", "project"),
    Tab("Search", "/search", "search"),
    Tab("Sessions", "/sessions", "session"),
    Tab("Entries", "/entries", "entry"),
    Tab("Recalls", "/recalls", "recall"),
    Tab("Suggestions", "/suggestions", "suggestion"),
    Tab("Try a prompt", "/try", "try"),
)
_PAGES = (
    sign_in,
    overview,
    projects,
    search,
    sessions,
    entries,
    recalls,
    suggestions,
    trial,
    corrections,
    freshness,
)
# Windows takes these from its registry, which often says text/plain. A browser then refuses the file.
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class ExtraPage(NamedTuple):
    tab: Tab
    routes: Sequence[BaseRoute]  # made with `visit.get` and `visit.post`, which check who asks
    templates: str  # a folder


def create_app(
    home: str,
    env: Env,
    access: Access,
    extra_pages: Sequence[ExtraPage] = (),
    *,
    banner: str = "",
    local_agents: bool = True,
    device_name: Callable[[str], str] = str,
) -> Starlette:
    """The UI for the store in `home`. It must be served at the root of its host.

    Without `local_agents`, as on a hub, it does not look at this machine's agents.
    """
    for suffix, media_type in _STATIC_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    routes = [
        Mount("/static", StaticFiles(directory=os.path.join(os.path.dirname(__file__), "static"))),
        *(route for page in _PAGES for route in page.ROUTES),
        *(route for page in extra_pages for route in page.routes),
        get("/{rest:path}", _no_such_page),
    ]
    app = Starlette(routes=routes, middleware=[Middleware(Guard, access)])
    templates = templating.environment([page.templates for page in extra_pages])
    templates.globals |= corrections.GLOBALS
    tabs = [*_TABS, *(page.tab for page in extra_pages)]
    app.state.site = Site(home, env, access, templates, tabs, banner, local_agents, device_name)
    return app


def _no_such_page(visit: Visit) -> Response:
    return visit.problem(404, "Not found", "There is no page at this address.")
