"""`backstory ui`."""

import os
import signal
import sys
import tempfile
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress

import click

from backstory.cli.output import note, say
from backstory.model import Env
from backstory.settings import backstory_home

_DEMO_BANNER = "Invented data, gone when you stop. For your own, run `backstory setup`."


@click.command(epilog="Example: backstory ui --demo")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Listen here, not on any free port."
)
@click.option("--no-open", is_flag=True, help="Only print the sign-in link.")
@click.option("--demo", is_flag=True, help="Show a throwaway store of invented data.")
def ui(port: int, no_open: bool, demo: bool) -> None:
    """See and correct what your agents know, in a browser on this machine."""
    from backstory.web import server

    # Ending by an exception, rather than by the signal itself, removes the demo's folder.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(signal, "SIGTTIN"):
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # waiting for Enter would suspend `backstory ui &`
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(server.listen(port))
        env = (
            _demo(stack.enter_context(tempfile.TemporaryDirectory(prefix="backstory-demo-")))
            if demo
            else _own()
        )
        server.serve(
            listener,
            backstory_home(env),
            env,
            lambda link: _offer(link, no_open),
            banner=_DEMO_BANNER if demo else "",
            follow_logs=not demo,
        )


def _demo(folder: str) -> Env:
    from backstory.app.demo.history import create

    return create(folder, os.environ)


def _own() -> Env:
    from backstory.app.background import jobs
    from backstory.store.database import open_for_reading

    with open_for_reading(backstory_home(os.environ)) as store:
        if store.writable:
            jobs.request(store.home, os.environ, "sync")
    return os.environ


def _offer(new_link: Callable[[], str], no_open: bool) -> None:
    say(new_link())
    is_attended = sys.stdin.isatty()
    note(
        f"This link signs you in once. {'Press Enter for another, or' if is_attended else 'Press'} Ctrl+C to stop."
    )
    if not no_open:
        webbrowser.open(new_link())
    # Unbuffered, since a thread that waits in a buffered read keeps Python from ending cleanly.
    with suppress(OSError):
        while is_attended and os.read(sys.stdin.fileno(), 1024):
            say(new_link())
