"""One request for a page: the signed-in check, its form, its store and its answer."""

import hmac
import secrets
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, unquote, urlencode

from jinja2 import Environment
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from backstory.app.background import worker_link
from backstory.app.sync import hub
from backstory.errors import BackstoryError, InvalidInputError, NotFoundError, StoreError
from backstory.model import Env, Project, Scope
from backstory.store import projects
from backstory.store.database import Store, open_for_reading, open_store
from backstory.store.listings import browsing
from backstory.web.access import Access, form_token
from backstory.web.repeats import Repeats

PAGE_SIZE = 40

_REPEATS = Repeats()
_Row = TypeVar("_Row")


class Tab(NamedTuple):
    title: str
    path: str
    icon: str  # a name in templates/icons.html


class Site(NamedTuple):
    home: str
    env: Env
    access: Access
    templates: Environment
    tabs: Sequence[Tab]
    banner: str
    local_agents: bool
    device_name: Callable[[str], str]


class Paged(NamedTuple, Generic[_Row]):
    rows: Sequence[_Row]
    number: int
    more: bool


class Visit:
    """One request to the UI, with its form, its store and ways to answer. Templates know it as `visit`."""

    def __init__(self, request: Request, form: Mapping[str, str]) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.form = form
        self.cookie = request.cookies.get(self.site.access.cookie, "")
        self.signed_in = False
        self._notice_cookie = f"{self.site.access.cookie}-notice"
        self._projects: dict[str, Project] = {}

    @cached_property
    def store(self) -> Store:
        return (open_store if self.request.method == "POST" else open_for_reading)(self.site.home)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.connection.close()

    @cached_property
    def form_token(self) -> str:
        """The token against forgery, and then a stamp that tells this page's forms from those of any other."""
        return f"{form_token(self.cookie)}_{secrets.token_hex(8)}"

    @property
    def kept(self) -> str:
        """The value of `data-kept`, with which a form keeps its fields through Back and reload."""
        return "sent" if self.request.method == "POST" else ""

    @property
    def id(self) -> str:
        return str(self.request.path_params["id"])

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    @property
    def is_filtered(self) -> bool:
        return any(self.request.query_params.values())

    @property
    def page(self) -> int:
        number = self.query("page") or "1"
        if not number.isdecimal() or len(number) > 6 or not int(number):
            raise InvalidInputError(f"{number!r} is not a page number.")
        return int(number)

    def paged(self, fetch: Callable[..., Sequence[_Row]], size: int = PAGE_SIZE) -> Paged[_Row]:
        """Fetches the requested page of a list. `fetch` takes `limit` and `offset`."""
        rows = fetch(limit=size + 1, offset=(self.page - 1) * size)
        return Paged(rows[:size], self.page, len(rows) > size)

    def link(self, **changes: object) -> str:
        """This page's address with other values in its query. A change of filter returns to the first page."""
        query = {**self.request.query_params, "page": None, **changes}
        text = urlencode({name: value for name, value in query.items() if value})
        return f"{quote(self.request.scope['path'])}?{text}".rstrip("?")

    def project(self, project: str) -> Project:
        if project not in self._projects:
            self._projects[project] = projects.get(self.store, project)
        return self._projects[project]

    @cached_property
    def projects(self) -> list[tuple[str, str]]:
        """Each project's id and a name that tells it from the others."""
        return browsing.project_names(self.store)

    def scope_name(self, scope: Scope) -> str:
        return self.project(scope.project).name if scope.project else scope.domain or "Everywhere"

    @cached_property
    def has_devices(self) -> bool:
        return browsing.has_other_devices(self.store)

    def device_name(self, device: str) -> str:
        if device == self.store.device:
            return "this device"
        return self._named_by_hub.get(device) or self.site.device_name(device)

    @cached_property
    def _named_by_hub(self) -> Mapping[str, str]:
        return hub.device_names(self.store)

    def render(self, template: str, status: int = 200, **values: object) -> Response:
        notice = unquote(self.request.cookies.get(self._notice_cookie, ""))
        html = self.site.templates.get_template(template).render(visit=self, notice=notice, **values)
        response = HTMLResponse(html, status)
        if notice:
            response.delete_cookie(self._notice_cookie)
        return response

    def redirect(self, path: str, notice: str = "") -> Response:
        """Redirects to the form's `back` field if that is a page of this UI, otherwise to `path`."""
        back = self.form.get("back", "")
        is_ours = back.startswith("/") and back[1:2].isalnum()
        response = RedirectResponse(back if is_ours else path, 303)
        if notice:
            self.set_cookie(response, self._notice_cookie, quote(notice))
        return response

    def set_cookie(self, response: Response, name: str, value: str, seconds: int | None = None) -> None:
        response.set_cookie(
            name, value, seconds, httponly=True, samesite="lax", secure=self.site.access.secure
        )

    def problem(self, status: int, heading: str, message: str) -> Response:
        return self.render("problem.html", status, heading=heading, message=message)


Handler = Callable[[Visit], Response]


def get(path: str, handler: Handler, *, public: bool = False) -> Route:
    return _route("GET", path, handler, public)


def post(path: str, handler: Handler, *, public: bool = False) -> Route:
    return _route("POST", path, handler, public)


def _route(method: str, path: str, handler: Handler, public: bool) -> Route:
    async def endpoint(request: Request) -> Response:
        body = await request.body() if method == "POST" else b""
        form = dict(parse_qsl(body.decode("utf-8", "replace"), keep_blank_values=True))
        visit = Visit(request, form)
        serve = partial(_serve, visit, handler, public)
        if "_" in form.get("csrf", ""):  # it has a page's stamp
            return await run_in_threadpool(_REPEATS.once, visit.cookie, (str(request.url), body), serve)
        return await run_in_threadpool(serve)

    return Route(path, endpoint, methods=[method])


def _serve(visit: Visit, handler: Handler, public: bool) -> Response:
    try:
        visit.signed_in = bool(visit.cookie) and visit.site.access.door.admits(visit.cookie)
        if public:
            return handler(visit)
        if not visit.signed_in:
            return visit.render("sign_in.html", 401)
        sent, expected = visit.form.get("csrf", "").partition("_")[0], form_token(visit.cookie)
        if visit.request.method == "POST" and not hmac.compare_digest(sent.encode(), expected.encode()):
            return visit.problem(403, "Nothing was changed", "This form is out of date. Reload its page.")
        response = handler(visit)
        if visit.request.method == "POST" and response.status_code == 303:
            worker_link.announce_entries(visit.site.home)  # a form that went through may have changed one
        return response
    except NotFoundError as error:
        return visit.problem(404, "Not found", str(error))
    except StoreError as error:
        return visit.problem(503, "The store is not available", str(error))
    except BackstoryError as error:
        return visit.problem(400, "That did not work", str(error))
    finally:
        visit.close()
