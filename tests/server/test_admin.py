"""The admin UI on a hub, in a real browser."""

import re
from contextlib import closing

import httpx2
from playwright.sync_api import expect
from support.browser import browser, signed_in  # noqa: F401 (a fixture)
from support.hub import ids, write_log
from support.user import User

from backstory.server import tokens
from backstory.server.tokens import MAX_FAILURES
from backstory.web.access import form_token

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


def test_signing_in_lasts_and_is_not_shut_out_by_wrong_guesses(start_hub):
    hub = start_hub()
    with httpx2.Client(base_url=hub.url, trust_env=False) as client:
        assert {client.get("/sign-in?token=wrong").status_code for _ in range(MAX_FAILURES)} == {401}
        refused = client.get("/sign-in?token=wrong")
        assert (refused.status_code, "<h1>Try again later" in refused.text) == (429, True)
        assert "Content-Security-Policy" in refused.headers
        signed = client.get(hub.user.run("hub", "link", hub.url).stdout.strip())
        assert f"Max-Age={30 * 86400}" in signed.headers["set-cookie"]

        def post(path):
            form = {"name": "tablet", "csrf": form_token(client.cookies["backstory-hub"])}
            return client.post(path, data=form, headers={"Origin": hub.url})

        first, second = (re.search(r"bst_\w+", post("/devices").text)[0] for _ in range(2))
        assert first == second
        with closing(hub.database()) as database:
            assert tokens.check(database, first).name == "tablet"
        assert "already has a token" in post("/devices").text
        post("/devices/revoke")
        assert re.search(r"bst_\w+", post("/devices").text)[0] != first

        with closing(hub.database()) as database, database.writing() as connection:
            connection.rows("DROP TABLE hub_sign_ins")
        down = client.get("/sessions")
        assert (down.status_code, "<h1>The hub is not available" in down.text) == (503, True)


def test_times_are_the_readers(start_hub, browser, tmp_path):  # noqa: F811
    hub = start_hub()
    laptop = hub.device(tmp_path / "laptop")
    write_log(laptop, laptop.home, "s", ["Hello", "Hi"])  # on 1 March at 10:00 UTC
    laptop.run("sync")
    link = hub.user.run("hub", "link", hub.url).stdout.strip()
    with signed_in(browser, link, timezone_id="Pacific/Kiritimati") as page:
        page.goto("/sessions")
        expect(page.locator("main time").first).to_have_attribute("title", "2026-03-02 00:00")
        page.goto("/sessions/claude-code/s")
        expect(page.locator("main")).to_contain_text("2026-03-02 00:00")
        expect(page.locator(".turn time").first).to_have_text(re.compile(r"2 Mar( 2026)?, 00:00"))
