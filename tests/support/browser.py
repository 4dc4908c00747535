"""The real `backstory ui`, and the system's Chromium to look at it."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from support.user import IN_CI, ORIGINAL_PATH, PROGRAM

expect.set_options(timeout=20_000)

_NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def chromium(home):
    program = next(filter(None, (shutil.which(name, path=ORIGINAL_PATH) for name in _NAMES)), None)
    if not program:
        (pytest.fail if IN_CI else pytest.skip)("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=program,
            env={"HOME": str(home), "PATH": ORIGINAL_PATH},
            # Should a page ever try to leave this machine, no name resolves.
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        yield launched
        launched.close()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Import this fixture where it is used."""
    with chromium(tmp_path_factory.mktemp("browser")) as launched:
        yield launched


@contextmanager
def serving(env, *arguments):
    """Runs `backstory ui`, and gives the link that it prints."""
    command = [PROGRAM, "ui", "--no-open", *map(str, arguments)]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, cwd=env["HOME"], text=True, **streams) as process:
        try:
            link = process.stdout.readline().strip()
            assert link, process.stderr.read()
            yield link
        finally:
            process.terminate()
            errors = process.communicate(timeout=30)[1]
            assert "Traceback" not in errors, errors
        assert process.returncode == 0, errors


@contextmanager
def signed_in(browser, link, **options):
    """A page that has followed the link. A script error or a breach of the content security policy fails it."""
    complaints = []
    with browser.new_context(base_url=link.partition("/sign-in")[0], **options) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda said: "Content Security" in said.text and complaints.append(said.text))
        page.goto(link)
        yield page
    assert not complaints


def press(page, name):
    """Follows a link or sends a form, and waits for the new page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        ).click()
