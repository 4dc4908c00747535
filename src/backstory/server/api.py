"""The routes that devices and agents call. Each needs a token, except health."""

import asyncio
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from backstory import log
from backstory.errors import BackstoryError, StoreError
from backstory.replication import protocol
from backstory.replication.protocol import ForbiddenError, Greeting, Question, TooLargeError
from backstory.replication.relay import Delivery
from backstory.server import change_log, tokens
from backstory.server.host import Hub
from backstory.server.log_database import InUseError
from backstory.server.tokens import WINDOW_SECONDS, Failures, Token

# More threads would only fight over the interpreter, and over the log's one writer.
_AT_ONCE = 4
_STATUS: dict[type, int] = {ForbiddenError: 403, TooLargeError: 413}

TOO_MANY_FAILURES = "Too many sign-ins from this address have failed. Try again in a minute."
UNAVAILABLE = "The hub cannot use its database just now. Its log says why."


class Bearer(NamedTuple):
    token: Token
    query: QueryParams


# Who makes the request that is being served. MCP tools have no other way to learn it.
bearer: ContextVar[Bearer] = ContextVar("bearer")


def refusal(status: int, message: str) -> Response:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": str(WINDOW_SECONDS)}}
    return JSONResponse({"error": message}, status, headers.get(status))


def address(request: Request) -> str:
    return request.client.host if request.client else ""


def unavailable(hub: Hub, error: StoreError) -> Response:
    log.write(hub.home, "error", "hub", str(error))
    return refusal(503, str(error) if isinstance(error, InUseError) else UNAVAILABLE)


class Tokens:
    """Middleware that admits only requests with a valid token."""

    def __init__(self, app: ASGIApp, hub: Hub, failures: Failures, good: set[int]) -> None:
        self._app, self._hub, self._failures = app, hub, failures
        # Hashes of tokens that have worked, so that one noisy machine does not shut out others at its address.
        self._good = good

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._refusal(Request(scope)) or self._app)(scope, receive, send)

    async def _refusal(self, request: Request) -> Response | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        if self._failures.too_many(address(request)) and hash(secret) not in self._good:
            return refusal(429, TOO_MANY_FAILURES)
        try:
            token = await run_in_threadpool(tokens.check, self._hub.database, secret)
        except StoreError as error:
            return unavailable(self._hub, error)
        if not token:
            self._good.discard(hash(secret))
            self._failures.add(address(request))
            problem = "does not know this token, or it was revoked" if secret else "needs a token"
            return refusal(401, f"The hub {problem}. Make one with `backstory hub token DEVICE` on the hub.")
        self._good.add(hash(secret))
        bearer.set(Bearer(token, request.query_params))
        return None


def sync_api(hub: Hub) -> ASGIApp:
    """The application with the routes that devices call, to be mounted at /api."""
    handlers: dict[str, tuple[Callable[[Token, Any], object], type]] = {
        "join": (hub.join, Greeting),
        "exchange": (hub.exchange, protocol.ExchangeRequest[msgspec.Raw]),
        "relay": (hub.relay, Delivery),
        "search": (hub.search, Question),
        "tool": (hub.tool, Question),
    }
    routes = [_route(hub, f"/v{protocol.VERSION}/{name}", *each) for name, each in handlers.items()]
    unknown = refusal(
        404,
        f"This hub speaks protocol {protocol.VERSION} and has no such route. Upgrade the older of hub and device.",
    )
    return Router(routes, redirect_slashes=False, default=unknown)


def _route(hub: Hub, path: str, handler: Callable[[Token, Any], object], shape: type) -> Route:
    threads = asyncio.Semaphore(_AT_ONCE)

    def answer(body: bytes) -> Response:
        reply = handler(bearer.get().token, protocol.decode(body, shape))
        return Response(protocol.encode(reply), media_type=protocol.MEDIA_TYPE)

    async def endpoint(request: Request) -> Response:
        try:
            body = await _body(request)
            async with threads:
                return await run_in_threadpool(answer, body)
        except StoreError as error:
            return unavailable(hub, error)
        except BackstoryError as error:
            return refusal(_STATUS.get(type(error), 400), str(error))
        except ClientDisconnect:
            return refusal(400, "The request was cut short.")
        except Exception as error:  # its message could quote stored text, so the server must not print it
            log.write(hub.home, "error", "hub", log.cause(error))
            return refusal(500, f"The hub could not answer that ({log.cause(error)}).")

    return Route(path, endpoint, methods=["POST"])


async def _body(request: Request) -> bytes:
    body, stated = bytearray(), int(request.headers.get("content-length", 0))
    async for chunk in request.stream():
        body += chunk
        if max(stated, len(body)) > protocol.MAX_BODY_BYTES:
            raise TooLargeError(f"A message holds at most {protocol.MAX_BODY_BYTES >> 20} MB.")
    return bytes(body)


def health(hub: Hub) -> Route:
    def endpoint(request: Request) -> Response:
        try:
            change_log.state(hub.database)
        except StoreError as error:
            return unavailable(hub, error)
        return JSONResponse({"status": "ok", "protocol": protocol.VERSION})

    return Route("/health", endpoint)
