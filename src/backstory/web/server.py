"""Serving the UI on loopback."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import uvicorn
from jinja2 import Environment

from backstory.errors import InvalidInputError
from backstory.model import Env
from backstory.web import templating
from backstory.web.access import OneTimeLinks, on_loopback
from backstory.web.app import create_app
from backstory.web.following import Follower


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
    listener: socket.socket,
    home: str,
    env: Env,
    ready: Callable[[Callable[[], str]], None],
    *,
    banner: str = "",
    follow_logs: bool = True,
) -> None:
    """Serves the UI until interrupted. `ready` runs in its own thread, given the maker of sign-in links."""
    port, door = listener.getsockname()[1], OneTimeLinks()
    app = create_app(home, env, on_loopback(door, port), banner=banner)

    def new_link() -> str:
        return f"http://127.0.0.1:{port}/sign-in?token={door.new_token()}"

    # No access log: addresses hold tokens and searches.
    config = uvicorn.Config(
        app, log_level="error", access_log=False, server_header=False, proxy_headers=False, ws="none"
    )
    templates = app.state.site.templates
    with _following(home, env, templates) if follow_logs else nullcontext():
        threading.Thread(target=ready, args=(new_link,), daemon=True).start()
        threading.Thread(target=templating.warm_up, args=(templates,), daemon=True).start()
        uvicorn.Server(config).run([listener])


@contextmanager
def _following(home: str, env: Env, templates: Environment) -> Iterator[None]:
    follower, stopped = Follower(home, env), threading.Event()
    follower.look()  # the very first page must know whether its counts are whole
    templates.globals["freshness"] = lambda: follower.freshness
    thread = threading.Thread(target=follower.run, args=(stopped,))
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
