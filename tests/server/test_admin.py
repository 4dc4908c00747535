"""The admin UI on a hub, in a real browser."""

import httpx2
from playwright.sync_api import expect
from support.browser import browser, signed_in  # noqa: F401 (a fixture)
from support.hub import ids, write_log
from support.user import User

RULE = "Run the invoice migrations with pgroll, never with plain alembic"


def test_the_owner_sees_all_devices_and_manages_them(hubs, browser, tmp_path):  # noqa: F811
    first, second = hubs
    laptop = first.device(tmp_path / "laptop")
    entry = laptop.remember(RULE, "--everywhere")
    write_log(laptop, laptop.home, "on-laptop", ["Why is the ledger slow?", "It lacks an index."])
    assert RULE in laptop.hook("UserPromptSubmit", laptop.home, session="on-laptop", prompt=RULE)
    laptop.settle()
    laptop.run("sync")
    for path in ("/", "/devices", "/sessions", f"/entries/{entry}"):
        refused = httpx2.get(
            first.url + path, headers={"Authorization": f"Bearer {laptop.token}"}, trust_env=False
        )
        assert refused.status_code in (303, 401)
        assert "laptop" not in refused.text

    link = first.user.run("hub", "link", second.url).stdout.strip()
    with signed_in(browser, link) as page:
        assert httpx2.get(link, trust_env=False).status_code == 401
        page.goto(f"{first.url}/sessions")  # the sign-in holds for every hub process
        expect(page.locator("main li", has_text="Why is the ledger slow?")).to_contain_text("laptop")
        page.goto("/recalls")
        expect(page.locator("main li", has_text="pgroll").first).to_contain_text("laptop")
        page.goto(f"/entries/{entry}")
        page.get_by_role("button", name="Forget").click()
        expect(page.get_by_role("button", name="Restore")).to_be_visible()
        laptop.run("sync")
        assert ids(laptop, "entries", "--global") == []

        page.get_by_role("link", name="Devices").click()
        page.get_by_label("Name").fill("Tablet")
        page.get_by_label("Read-only").check()
        page.get_by_role("button", name="Make a token").click()
        joined = User(tmp_path / "tablet").run("hub", "join", first.url, stdin=page.inner_text("#token"))
        assert "as tablet, read-only" in joined.stderr
        page.screenshot(path=tmp_path / "devices.png")
        page.locator("li", has_text="laptop").get_by_role("button", name="Revoke").click()
        expect(page.locator("li", has_text="laptop")).to_contain_text("Revoked")
    assert "revoked" in laptop.fails("sync")
