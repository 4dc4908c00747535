"""The UI keeps reading the logs while it is open, and says how fresh it is."""

import re
from contextlib import ExitStack

from playwright.sync_api import expect
from support.browser import browser, press, serving, signed_in  # noqa: F401  # a fixture
from support.claude_log import ClaudeLog

from backstory import settings
from backstory.app.background import jobs
from backstory.app.sync.backlog import backlog
from backstory.archive.ingest.logs import ingest
from backstory.system.locks import holding
from backstory.web.following import Follower


def test_progress_gives_way_to_counts_and_an_unconnected_agents_work_arrives(browser, user):  # noqa: F811
    logs = [ClaudeLog(user, f"s{n}").talk(f"Fire batch {n} of the bowls", "Done.") for n in range(3)]
    user.data.mkdir(mode=0o700)
    with ExitStack() as held_up, ExitStack() as running, ExitStack() as browsing:
        held_up.enter_context(holding(str(user.data), "sync", 0))
        page = browsing.enter_context(signed_in(browser, running.enter_context(serving(user.env))))
        expect(page.locator("main")).to_contain_text("0 of 3 logs read")
        expect(page.locator("main")).not_to_contain_text(re.compile("Nothing here yet|0 sessions"))
        held_up.close()
        expect(page.locator("main")).to_contain_text("3 sessions")
        expect(page.locator("#freshness")).to_have_text("Up to date with the logs")

        page.goto("/search?q=pyrometer")
        expect(page.get_by_text("Show what is new")).to_be_hidden()
        logs[0].ask("Now calibrate the pyrometer")
        press(page, "Show what is new")
        expect(page.locator("mark")).to_have_text("pyrometer")

        running.close()
        expect(page.locator("#freshness")).to_contain_text("Backstory has stopped")


def test_with_nothing_to_read_nothing_is_made(user):
    follower = Follower(str(user.data), user.env)
    follower.look()
    assert (follower.freshness.state, user.data.exists()) == ("current", False)


def test_progress_counts_the_logs_whoever_reads_them(user, store):
    logs = [ClaudeLog(user, f"s{n}").talk("Hello", "Hi.") for n in range(30)]
    follower = Follower(store.home, user.env)
    with holding(store.home, "sync", 0):
        follower.look()
        ingest(
            store, settings.of_home(store.home, user.env), backlog(store, user.env).logs[:25], lambda _: None
        )
        follower.look()
    now = follower.freshness
    assert (now.state, now.done, now.total, now.is_long) == ("reading", 25, 30, True)
    user.settle()
    logs[0].ask("An agent that is still at work does not prolong the first reading")
    follower.look()
    assert (follower.freshness.state, follower.freshness.is_long) == ("reading", False)


def test_logs_that_a_sync_leaves_unread_are_reported_and_not_asked_for_again_at_once(user, store):
    ClaudeLog(user, "s").talk("Hello", "Hi.")
    store.run("CREATE TRIGGER broken BEFORE INSERT ON sessions BEGIN SELECT raise(ABORT, 'no'); END")
    follower = Follower(store.home, user.env)
    follower.look()
    user.settle()
    follower.look()
    assert (follower.freshness.state, jobs.is_idle(store.home)) == ("behind", True)


def test_a_broken_store_is_named_as_the_cause(user):
    user.data.mkdir()
    (user.data / "backstory.db").write_bytes(b"not a database" * 100)
    follower = Follower(str(user.data), user.env)
    follower.look()
    assert (follower.freshness.state, "is corrupt" in follower.freshness.cause) == ("behind", True)
