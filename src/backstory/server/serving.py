"""Putting the hub's routes together, and serving them."""

import socket
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount, Route

from backstory.errors import InvalidInputError
from backstory.server import api
from backstory.server.admin import Admin
from backstory.server.host import Hub
from backstory.server.tokens import Failures

_SHUTDOWN_SECONDS = 5


def create_app(hub: Hub, mcp: Starlette) -> Starlette:
    """The hub's web application: health, the devices' API, the admin UI, and `mcp` at /mcp."""
    failures, good = Failures(), set[int]()

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        with hub.following():
            async with mcp.router.lifespan_context(mcp):
                yield

    routes = [
        api.health(hub),
        Mount("/api", api.Tokens(api.sync_api(hub), hub, failures, good)),
        Route("/mcp", api.Tokens(mcp, hub, failures, good)),
        Mount("/", Admin(hub, failures)),
    ]
    return Starlette(routes=routes, lifespan=lifespan)


def serve(
    app: Starlette, host: str, port: int, tls: tuple[str, str | None] | None, announce: Callable[[str], None]
) -> None:
    """Serves the hub. `tls` is the certificate and key files; `announce` gets the address once it listens."""
    certificate, key = tls or (None, None)
    config = uvicorn.Config(
        app,
        # The access log would hold sign-in links and searches.
        access_log=False,
        log_level="warning",
        server_header=False,
        ws="none",
        ssl_certfile=certificate,
        ssl_keyfile=key,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    try:
        config.load()
    except ssl.SSLError:
        raise InvalidInputError(
            "The TLS certificate and key must be PEM files that belong together."
        ) from None
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=config.backlog)
    except OSError as error:
        raise InvalidInputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    with listener:
        # Connections inherit it. Without it, each small reply waits for a delayed acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if family == socket.AF_INET6 else host
        announce(f"{'https' if tls else 'http'}://{name}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])
