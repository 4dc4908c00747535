"""The admin UI on a hub: the owner's sign-in, and the Devices page."""

import os

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from backstory import log
from backstory.errors import StoreError
from backstory.model import DAY
from backstory.server import api, tokens
from backstory.server.host import Hub
from backstory.server.log_database import Database
from backstory.server.tokens import Failures
from backstory.web.access import Access
from backstory.web.app import ExtraPage, create_app
from backstory.web.guard import Guard
from backstory.web.visit import Tab, Visit, get, post

_LINK_LIFETIME = 15 * 60_000
_COOKIE_LIFETIME = 30 * DAY
_ADVICE = "Run `backstory hub link` on the hub, and paste what it prints. Each link works once."


def new_link(database: Database, url: str) -> str:
    return f"{url.rstrip('/')}/sign-in?token={tokens.new_sign_in(database, 'link', _LINK_LIFETIME)}"


class _Door:
    """Sign-in for the hub's UI, kept in the hub's database so that it holds for all its processes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def sign_in(self, token: str) -> str | None:
        if not tokens.spend_sign_in(self._database, "link", token):
            return None
        return tokens.new_sign_in(self._database, "cookie", _COOKIE_LIFETIME)

    def admits(self, cookie: str) -> bool:
        return tokens.is_valid(self._database, "cookie", cookie)

    def sign_out(self, cookie: str) -> None:
        tokens.spend_sign_in(self._database, "cookie", cookie)


def _devices_page(database: Database) -> ExtraPage:
    def listing(visit: Visit, **made: str) -> Response:
        return visit.render("devices.html", tokens=tokens.listed(database), made=made)

    def add(visit: Visit) -> Response:
        name = visit.form.get("name", "").strip().lower()
        token = tokens.issue_once(database, name, visit.cookie, read_only="read_only" in visit.form)
        return listing(visit, name=name, token=token)

    def revoke(visit: Visit) -> Response:
        tokens.revoke(database, visit.form.get("name", ""))
        return visit.redirect("/devices", "Revoked. The device keeps what it has, and gets nothing more.")

    routes = [get("/devices", listing), post("/devices", add), post("/devices/revoke", revoke)]
    return ExtraPage(
        Tab("Devices", "/devices", "device"), routes, os.path.join(os.path.dirname(__file__), "templates")
    )


def _problem(app: Starlette, scope: Scope, status: int, heading: str, message: str) -> Guard:
    """A page that says what went wrong, made without the database."""
    page = Visit(Request({**scope, "app": app}), {}).problem(status, heading, message)
    page.headers["Retry-After"] = str(tokens.WINDOW_SECONDS)
    return Guard(page, app.state.site.access)


class Admin:
    """Serves the UI from an index that is up to date, and puts its changes in the log before it answers."""

    def __init__(self, hub: Hub, failures: Failures) -> None:
        self._hub, self._failures = hub, failures
        self._names: dict[str, str] = {}
        self._door = _Door(hub.database)
        self._apps = {
            secure: create_app(
                hub.index.home,
                hub.env,
                Access(self._door, None, _ADVICE, secure, "backstory-hub", _COOKIE_LIFETIME // 1000),
                [_devices_page(hub.database)],
                local_agents=False,
                device_name=lambda device: self._names.get(device, device),
            )
            for secure in (False, True)
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        is_sign_in = scope["path"].rstrip("/") == "/sign-in"
        app, is_replaced = self._apps[scope["scheme"] == "https"], False

        async def send_once_published(message: Message) -> None:
            nonlocal is_replaced
            if message["type"] == "http.response.start":
                if is_sign_in and message["status"] == 401:
                    # Only after the link was tried: a valid one passes, whatever else came from its address.
                    if is_replaced := self._failures.too_many(api.address(request)):
                        await _problem(app, scope, 429, "Try again later", api.TOO_MANY_FAILURES)(
                            scope, receive, send
                        )
                    else:
                        self._failures.add(api.address(request))
                elif request.method == "POST" and not is_sign_in and message["status"] < 400:
                    await run_in_threadpool(self._hub.index.publish)
            if not is_replaced:
                await send(message)

        try:
            if not scope["path"].startswith("/static/"):
                await run_in_threadpool(self._prepare, request.cookies.get("backstory-hub", ""))
            await app(scope, receive, send_once_published)
        except StoreError as error:
            log.write(self._hub.home, "error", "hub", str(error))
            await _problem(app, scope, 503, "The hub is not available", api.UNAVAILABLE)(scope, receive, send)

    def _prepare(self, cookie: str) -> None:
        if cookie and self._door.admits(cookie):
            self._hub.index.follow()
            self._names = tokens.names(self._hub.database)
