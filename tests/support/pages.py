"""The UI and the hooks inside the test's own process, which saves starting Python for each."""

import json
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect

from backstory.app.hooks import answering
from backstory.recall import ledger
from backstory.settings import Settings
from backstory.web.access import OneTimeLinks, on_loopback
from backstory.web.app import create_app
from backstory.web.server import listen
from support.browser import signed_in

expect.set_options(timeout=20_000)


@contextmanager
def served_here(user):
    """Serves the user's pages from a thread, and gives a sign-in link."""
    with listen(0) as listener:
        port, door = listener.getsockname()[1], OneTimeLinks()
        app = create_app(str(user.data), user.env, on_loopback(door, port))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}/sign-in?token={door.new_token()}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def page(browser, user):
    """Import this fixture where it is used, with `browser`."""
    with served_here(user) as link, signed_in(browser, link) as opened:
        yield opened


def hook(store, event, cwd, session="now", settings=(), **fields):
    """Answers and records one of Claude Code's hooks. Returns the reply, and the last recall that it made."""
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(cwd), **fields}
    call = answering.parse("claude-code", json.dumps(payload).encode(), {})
    reply, made = answering.answer(store, Settings(store.home, **dict(settings)), call, {})
    ledger.record(store, made)
    return reply, made[-1] if made else None


def double_click(page, name):
    """Double-clicks the first such button, so slowly that the second half lands on the next page."""
    box = page.get_by_role("button", name=name, exact=True).first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    with page.expect_navigation():
        page.mouse.down()
        page.mouse.up()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.evaluate("fetch('/static/logo.svg').then(() => null)")  # by now, a form that it sent is on its way
