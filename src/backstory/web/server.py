"""Serving the UI on loopback."""

import os
import socket
import threading
from collections.abc import Callable

import uvicorn

from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.web import templating
from backstory.web.access import OneTimeLinks, on_loopback
from backstory.web.app import create_app


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InvalidInputError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port."
        ) from None
    # Headers and body are written apart; without this, each page waits 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    listener: socket.socket, home: str, env: Env, banner: str, ready: Callable[[Callable[[], str]], None]
) -> None:
    """Serves the UI until interrupted. `ready` runs in its own thread, given the maker of sign-in links."""
    port, door = listener.getsockname()[1], OneTimeLinks()
    app = create_app(home, env, on_loopback(door, port), banner=banner)

    def new_link() -> str:
        return f"http://127.0.0.1:{port}/sign-in?token={door.new_token()}"

    threading.Thread(target=ready, args=(new_link,), daemon=True).start()
    threading.Thread(target=templating.warm_up, args=(app.state.site.templates,), daemon=True).start()
    # No access log: addresses hold tokens and searches.
    config = uvicorn.Config(
        app, log_level="error", access_log=False, server_header=False, proxy_headers=False, ws="none"
    )
    uvicorn.Server(config).run([listener])
