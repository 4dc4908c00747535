"""The search page, in a real browser."""

import re
from urllib.parse import urlencode

from playwright.sync_api import expect
from support.browser import browser, press  # noqa: F401  # a fixture
from support.mcp_client import mcp_tools
from support.pages import page  # noqa: F401  # a fixture

from backstory.agents.kit.events import Did, Failed, Said
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE
from backstory.text import times

# ruff: noqa: F811

AT = times.now() - 3_600_000
PASSAGES = """links => links.map(a => [
    a.pathname.split('/')[2], a.querySelector('.passage').innerText, a.querySelector('.tag')?.innerText === 'Later'
])"""


def found_sessions(page):
    links = page.locator("section:has(h2:text('Sessions')) a.title")
    return links.all_inner_texts()


def test_a_result_leads_to_its_match_deep_in_a_long_turn_of_a_long_session(page, archive):
    padding = "\n\n".join(f"Paragraph {n} says nothing much at all." for n in range(200))
    archive(
        *((Said, f"t{n}", ("user", "assistant")[n % 2], f"Step {n} " + "blah " * 400, AT) for n in range(41)),
        (
            Said,
            "x",
            "assistant",
            f"A zeppelin.\n\n{padding}\n\nThe **zeppelin** leaks `helium`.\n\n{padding}",
            AT,
        ),
    )
    page.goto("/search?q=zeppelins+helium")
    for link in (".rows a.title", "a.excerpt:has(mark)"):
        page.locator(link).first.click()
        expect(page.locator(":target mark")).to_have_text(["zeppelin", "zeppelin", "helium"])
        expect(page.locator(":target mark", has_text="helium")).to_be_in_viewport()
        page.go_back()


def test_after_back_the_form_shows_the_search_that_the_results_are_of(page, archive):
    archive((Said, "1", "user", "Calibrate the pyrometer", AT))
    page.goto("/search?q=pyrometer")
    page.get_by_role("searchbox").fill("glaze")
    page.get_by_label("Since").fill("2020-01-01")
    with page.expect_navigation():
        page.get_by_label("Agent").select_option("Claude Code")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    page.go_back()
    expect(page.locator("mark")).to_have_text("pyrometer")
    form = "Object.fromEntries([...new FormData(document.querySelector('.filters'))].filter(([, v]) => v))"
    assert page.evaluate(form) == {"q": "pyrometer"}

    page.goto("/search?q=pyrometer&since=7d&project=prj_gone")
    assert page.evaluate(form) == {"q": "pyrometer", "since": "7d", "project": "prj_gone"}

    page.goto("/sessions")
    with page.expect_navigation():
        page.get_by_label("Sub-agents").check()
    page.go_back()
    assert page.evaluate(form) == {}


def test_each_session_is_found_once_although_more_are_read_between_pages(page, archive):
    def work(number, text):
        archive((Said, str(number), "user", text, AT + number % 3), title=f"Work {number} of the works")

    for number in range(85):
        work(number, "glaze " * (number % 5 + 1) + "blah " * (number * 37 % 90))
    page.goto("/search?q=glaze")
    pages = [found_sessions(page)]
    while page.get_by_role("link", name="Next").count():
        if len(pages) == 3:
            work(85, "glaze " * 9)
        press(page, "Next")
        pages.append(found_sessions(page))
    assert sorted(int(title.split()[1]) for each in pages for title in each) == list(range(86))
    press(page, "Previous")
    assert found_sessions(page) == pages[-2]


def test_the_page_shows_what_the_command_line_and_the_tool_show(page, user, store, archive):
    error = "BrokerDrift: the queue revision is behind"
    remember(store, Draft("The `broker` queue needs a *revision* bump"), EVERYWHERE)
    archive(
        (Said, "a", "user", "Which broker? Any broker will do", AT),
        (Said, "b", "assistant", "The broker is Redis, the simplest broker.\n\n- It is *small*.", AT + 1),
        (Did, "c", "Bash", "make test", (), AT + 2),
        (Failed, "c", error),
        (Did, "d", "Bash", "make migrate", (), AT + 3),
        (Did, "e", "Bash", "make test", (), AT + 4),
        (Said, "f", "assistant", "Done.", AT + 5),
        title="Choosing a queue",
    )
    archive(
        (Said, "g", "user", "Messages get lost", AT + 6),
        (Did, "i", "git", "3fa9c1e Keep messages", (), AT + 8, "commit"),
        (Did, "j", "gh", "https://github.com/acme/kiln/pull/71", (), AT + 9, "pull_request"),
        (Said, "h", "assistant", "We changed the broker.", AT + 10),
        title="Keeping all messages",
        branch="fix/lost-mail",
    )
    references = ("3fa9c1e".ljust(40, "0"), "#71", "https://github.com/acme/kiln/pull/71", "fix/lost-mail")
    headings = {"broker": ["Entries", "Sessions"], error: ["Fixed before", "Sessions"]}
    with mcp_tools(user, user.home) as tools:
        told = {
            each: tools.call("search", query=each, all_projects=True) for each in (*headings, *references)
        }

    for query, reply in told.items():
        page.goto(f"/search?{urlencode({'q': query})}")
        assert page.locator("main section h2").all_inner_texts() == headings.get(query, ["Sessions"])
        shown = page.locator("a.excerpt:has(.passage)").evaluate_all(PASSAGES)
        quoted = re.findall(r"^> (\w+) [^:]*?(, later \(.*?\))?: (.*)", reply, re.MULTILINE)
        after_the_fix = quoted[-len(shown) :] if query == error else quoted
        assert [(step, text, bool(later)) for step, later, text in after_the_fix] == [
            (step, " ".join(text.split()), later) for step, text, later in shown
        ]
        if query in references:
            assert found_sessions(page) == ["Keeping all messages"]
            continue
        printed = user.json("search", query, "--global")
        excerpts = [each for session in printed["sessions"] for each in session["excerpts"]]
        assert shown == [[each["id"], each["text"], each["later"]] for each in excerpts]
        assert query == error or any(later for *_, later in shown)
        for text in [each["excerpt"] for each in printed["entries"]] + [
            step["text"] for fix in printed["fixes"] for step in fix["steps"]
        ]:
            expect(page.locator("main section").first).to_contain_text(text)
