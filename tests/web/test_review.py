"""Reviewing suggestions by keyboard, in a real browser."""

from playwright.sync_api import expect
from support.browser import browser, serving, signed_in  # noqa: F401  # a fixture
from support.learning import to_review


def test_keys_decide_undo_and_accept_all_but_a_replacement(browser, user, store, shop):  # noqa: F811
    own, replacement = to_review(store, user, shop)
    first, second, *rest = (each["text"] for each in user.json("suggestions", cwd=shop)["suggestions"])
    with serving(user.env) as link, signed_in(browser, link) as page:
        page.goto("/suggestions")
        with page.expect_navigation():
            page.get_by_role("link", name="Review all").click()
        expect(page.locator(".title")).to_have_text([first, second, *rest])
        expect(page.locator(".rows > li").last).to_contain_text(f"Replaces {own}")
        for keys, counts in (("a", "1 to accept, 0"), ("urA", "3 to accept, 1"), ("u", "0 to accept, 1")):
            page.keyboard.type(keys)
            expect(page.locator("output")).to_contain_text(counts)
        page.keyboard.type("jjka")
        page.locator(".rows > li").nth(3).get_by_label("Accept").check()
        assert len(user.json("entries", cwd=shop)["entries"]) == 1
        with page.expect_navigation():
            page.keyboard.press("Control+Enter")
        expect(page.get_by_role("status")).to_have_text("Accepted 2 and rejected 1.")
        expect(page.locator(".title")).to_have_text([second, replacement])
    assert {each["text"] for each in user.json("entries", cwd=shop)["entries"]} == {own, *rest[:2]}


def test_a_verdict_that_fails_holds_up_no_other(client, user, store, shop):
    to_review(store, user, shop)
    first = user.json("suggestions", cwd=shop)["suggestions"][0]["id"]
    page = client.send_form("/suggestions/review", sug_gone="accepted", **{first: "accepted"})
    assert (
        "Accepted 1 and rejected 0. 1 suggestion could not be decided. sug_gone: No suggestion" in page.text
    )
