"""The demo shows each thing that Backstory does. The real code makes it, so a change there can lose one."""

import re

from playwright.sync_api import expect
from support.browser import browser, press, serving, signed_in  # noqa: F401  # a fixture

SHOWN = {
    "/": [
        "At the start",
        "With a prompt",
        "At a tool call",
        "As a hold",
        "On request",
        "already handed over",
    ],
    "/entries?only=learnt": ["rounded once"],
    "/recalls?kind=action": ["kubectl rollout status", "docker compose up"],
    "/suggestions": ["2 spaces", "4 spaces", "5 seconds", "pnpm * add *"],
    "/entries": ["360 pixels"],
}


def test_the_demo_shows_all_of_it_also_on_a_phone(browser, user):  # noqa: F811
    phone = {"viewport": {"width": 360, "height": 700}}
    with serving(user.env, "--demo") as link, signed_in(browser, link, **phone) as page:
        for path, texts in SHOWN.items():
            page.goto(path)
            assert [text for text in texts if text not in page.locator("main").inner_text()] == [], path
        page.goto("/projects")
        press(page, "storefront")
        expect(page.locator("#work")).to_contain_text("gift cards still need it")
        page.go_back()
        press(page, "billing-api")
        expect(page.locator("#open li")).to_contain_text(["tell support", "test_ledger_csv_in_yen"])
        expect(page.locator("#work li").nth(1)).to_contain_text(
            re.compile("yen.*#214.*Codex.*Claude", re.DOTALL)
        )
        expect(page.locator("#card dd")).to_have_count(2)
        expect(page.locator("#rules")).to_contain_text("Hold")
        expect(page.locator("#stale")).to_contain_text("has moved to")
        expect(page.locator("#fixes li")).to_have_count(2)
        for onward in ("#work a.mono", "#fixes header a", "#fixes .title", "a[href^='/recaps/']"):
            with page.expect_navigation():
                page.locator(onward).first.click()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
            page.go_back()
