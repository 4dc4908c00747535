"""Deciding on suggestions, in a real browser."""
# ruff: noqa: F811  # fixtures are imported

import re

import pytest
from playwright.sync_api import expect
from support.browser import browser, press, signed_in  # noqa: F401  # a fixture
from support.learning import entry, learn
from support.pages import double_click, hook, page, served_here  # noqa: F401  # a fixture
from support.talk import talk

from backstory.model import DAY, Triggers
from backstory.store.memory import entries
from backstory.web.templating import address

RULES = ("Never push to the release branch.", "Always run the linter first.", "Never delete snapshot files.")
TWO, FOUR = (f"Always indent with {count} spaces." for count in (2, 4))


def texts(store):
    return [each.text for each in entries.listed(store, None, limit=99)]


def choose(page, text, name):
    row = page.locator(".rows > li").filter(has=page.locator(".title", has_text=text))
    with page.expect_navigation():
        row.get_by_text(name, exact=True).click()


def test_two_numbers_are_two_suggestions_in_conflict_and_the_newer_comes_first(page, store, user, shop):
    talk(store, user, shop, "s1", TWO, age=3 * DAY)
    talk(store, user, shop, "s2", TWO, RULES[0], age=2 * DAY)  # said twice, it would rank first
    talk(store, user, shop, "s3", FOUR)
    page.goto("/suggestions")
    expect(page.locator(".title")).to_have_text([FOUR, TWO, RULES[0]])
    expect(page.locator(".conflict")).to_have_text(
        [f"In conflict with an older suggestion {TWO}", f"In conflict with a newer suggestion {FOUR}"]
    )
    press(page, "Review all")
    page.keyboard.type("A")
    page.reload()  # the choices so far outlast it
    expect(page.locator("output")).to_have_text("1 to accept, 0 to reject, of 3")

    page.goto("/suggestions")
    choose(page, TWO, "Accept")
    expect(page.locator(".conflict")).to_contain_text([f"entry {TWO}"])
    choose(page, FOUR, "Replace the entry")
    assert texts(store) == [FOUR]
    choose(page, FOUR, "Undo")
    assert texts(store) == [TWO]


@pytest.mark.parametrize(("button", "verdict"), [("Accept", "accepted"), ("Reject", "rejected")])
def test_a_double_click_decides_one_and_that_can_be_undone(page, store, user, shop, button, verdict):
    talk(store, user, shop, "s1", *RULES)
    page.goto("/suggestions")
    order = page.locator(".title").all_inner_texts()
    double_click(page, button)
    expect(page.locator(".title")).to_have_text(order)

    press(page, "Decided")
    expect(page.locator(".rows > li")).to_have_class([verdict])
    assert texts(store) == order[:1] * (verdict == "accepted")
    press(page, "Undo")
    assert texts(store) == []
    press(page, "Waiting")
    expect(page.locator(".title")).to_have_text(order)
    choose(page, order[0], "Accept")
    assert texts(store) == order[:1]


def test_a_form_that_reaches_the_server_twice_is_carried_out_once(browser, store, user):
    with served_here(user) as link, signed_in(browser, link) as page:
        page.goto("/entries/new")
        page.get_by_label("Text").fill("Deploy on Fridays")
        twice = """form => Promise.all([1, 2].map(async () => {
            const answer = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
            return [answer.status, answer.url];
        }))"""
        first, second = page.locator("main form").evaluate(twice)
        page.goto(f"{first[1]}/edit")
        page.get_by_label("Text").fill("Deploy on Mondays")
        answers = page.locator("main form").evaluate(twice)
        (saved,) = entries.listed(store, None, limit=9)
        assert first == second
        assert answers == [[200, link.partition("/sign-in")[0] + address(saved)]] * 2


def test_a_learnt_suggestion_shows_its_grounds_and_is_edited_before_it_is_accepted(page, store, user, shop):
    said = "the `__init__` files stay empty"
    talk(store, user, shop, "s1", f"As I see it, {said} in this code")
    run = learn(store, entry("Keep `__init__.py` empty.", quotation=said, on_path=["**/__init__.py"]))
    assert not run.refusals
    page.goto("/suggestions")
    expect(page.locator(".title")).to_have_text("Keep `__init__.py` empty.")
    expect(page.locator(".meta")).to_contain_text("At **/__init__.py")
    page.locator(".excerpt mark", has_text=said).click()
    expect(page.locator(":target")).to_contain_text(said)

    page.go_back()
    press(page, "Edit")
    expect(page.locator(".excerpt mark")).to_have_text(said)
    page.get_by_label("Cues").fill("new package")
    page.get_by_label("At these paths").fill("src/**/__init__.py")
    press(page, "Accept")
    press(page, "Open")
    expect(page.locator(".excerpt")).to_contain_text(said)
    (saved,) = entries.listed(store, None, limit=9)
    assert (saved.cues, saved.triggers) == (("new package",), Triggers((), ("src/**/__init__.py",)))


def test_a_verdict_far_down_leaves_the_page_where_it_was(page, store, user, shop):
    talk(store, user, shop, "s1", *(f"Never touch the module{number} folder." for number in range(12)))
    page.goto("/suggestions")
    row = page.locator(".rows > li").nth(8)
    row.scroll_into_view_if_needed()
    text, top = row.locator(".title").inner_text(), row.bounding_box()["y"]
    choose(page, text, "Reject")
    expect(row).to_contain_text(re.compile(f"{text}.*Rejected", re.DOTALL))
    assert page.evaluate("scrollY") > 0
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)
