"""The main journeys, and hostile transcripts, in a real browser."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from support.browser import browser, serving, signed_in  # noqa: F401  # a fixture
from support.talk import talk

from backstory.agents.kit.events import Did, Failed, Said
from backstory.memory.entries import Draft, remember
from backstory.memory.noticing import notice
from backstory.model import Item, Recall, Scope
from backstory.recall.ledger import prompt_hash
from backstory.store import recalls
from backstory.store.archive import steps
from backstory.web.templating import address

expect.set_options(timeout=20_000)

RULE = "Webhook deliveries are retried with exponential backoff for 24 hours"
PROMPT = "why are webhook deliveries retried with exponential backoff?"


@pytest.fixture
def page(browser, user):  # noqa: F811
    with serving(user.env) as link, signed_in(browser, link) as opened:
        yield opened


def press(page, name):
    """Follows a link or sends a form, and waits for the new page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        ).click()


def test_an_entrys_life(page, user):
    press(page, "write your first entry")
    page.get_by_label("Text").fill("Deploy on Fridays")
    page.get_by_label("Cues").fill("ship it\nrelease day")
    press(page, "Save entry")
    press(page, "Pin")
    press(page, "Edit")
    page.get_by_label("Text").fill("Deploy on Tuesdays")
    page.get_by_label("Kind").select_option("decision")
    page.get_by_label("Holds").select_option("In a domain")
    page.locator("[name=domain]").fill("Ops")
    page.get_by_label("Cues").fill("ship it")
    press(page, "Save entry")
    (entry,) = user.json("entries", "--global")["entries"]
    shown = [entry[name] for name in ("text", "kind", "domain", "cues", "pinned")]
    assert shown == ["Deploy on Tuesdays", "decision", "ops", ["ship it"], True]

    press(page, "Deploy on Fridays")
    press(page, "Open the current one")
    press(page, "Forget")
    assert user.json("entries", "--global")["entries"] == []
    press(page, "Entries")
    press(page, "Forgotten")
    press(page, "Restore")
    expect(page.get_by_text("Nothing is forgotten")).to_be_visible()
    assert user.json("entries", "--global")["entries"] == [entry]


def test_from_a_search_to_its_turn_and_on_to_an_entry(page, user, store):
    filler = [turn for n in range(40) for turn in (f"Step {n} " + "blah " * 200, ("reply", "Done."))]
    talk(
        store, user, user.home, "s1", *filler, "Why does the zeppelin build fail?", ("run", "make dirigible")
    )
    page.keyboard.press("/")
    page.get_by_role("searchbox").fill("zeppelins")
    page.keyboard.press("Enter")
    page.locator("mark", has_text="zeppelin").click()
    expect(page.locator(":target")).to_contain_text("zeppelin build")
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.get_by_text("make dirigible")).to_be_hidden()

    page.locator(":target").get_by_text("Save as entry").click()
    page.get_by_label("Text").fill("It needs helium")
    press(page, "Save entry")
    expect(page.locator(".excerpt")).to_contain_text("zeppelin build")

    page.goto("/search?q=dirigible")
    page.locator("mark").click()
    expect(page.get_by_text("make dirigible")).to_be_in_viewport()
    page.goto("/search?q=dirigible")
    page.get_by_label("Agent").select_option("Codex")
    expect(page.get_by_text("Nothing found")).to_be_visible()


def test_one_click_keeps_an_entry_from_prompts_like_that_one(page, user, store):
    entry = user.remember(RULE)
    assert entry in user.hook("UserPromptSubmit", user.home, session="s1", prompt=PROMPT)
    talk(store, user, user.home, "s1", PROMPT, ("reply", f"Because of {entry}."))
    press(page, "Recalls")
    expect(page.locator(".rows > li", has_text=PROMPT)).to_contain_text(
        re.compile(rf"tokens.*{RULE}.*Used.*\d\.\d\d", re.DOTALL)
    )
    press(page, "Not relevant here")
    assert RULE not in user.hook("UserPromptSubmit", user.home, session="s2", prompt=PROMPT)

    press(page, f"“{PROMPT}”")
    press(page, "Try it again now")
    expect(page.locator(".left-out")).to_contain_text(re.compile(f"{RULE}.*not relevant", re.DOTALL))
    press(page, "Recalls")
    press(page, "Relevant after all")
    assert entry in user.hook("UserPromptSubmit", user.home, session="s3", prompt=PROMPT)


def test_trying_a_prompt_answers_while_typing_and_records_nothing(page, user, store):
    talk(store, user, user.home, "s1", "hello")
    user.remember(RULE)
    press(page, "Try a prompt")
    page.get_by_role("textbox", name="Prompt").fill(PROMPT)
    expect(page.locator("#answer")).to_contain_text(re.compile(f"Would be handed over.*{RULE}", re.DOTALL))
    page.get_by_label("Project").select_option("No project")
    expect(page.locator("#answer")).to_contain_text("would stay quiet")
    assert page.url.endswith("/try")
    assert user.json("recalls", "--all", "--global")["recalls"] == []


def test_suggestions_are_accepted_edited_and_rejected(page, user, store):
    rules = (
        "Never push to the release branch.",
        "Always run the linter first.",
        "Never delete snapshot files.",
    )
    talk(store, user, user.home, "s1", *(f"That went badly. {rule}" for rule in rules))
    press(page, "Suggestions")
    rows = [page.locator(".rows > li", has_text=rule) for rule in rules]
    expect(rows[0].locator(".excerpt")).to_contain_text(f"That went badly. {rules[0]}")
    for row, button in zip(rows, ("Accept", "Reject", "Edit"), strict=True):
        with page.expect_navigation():
            row.get_by_text(button, exact=True).click()
    page.get_by_label("Text").fill("Ask before deleting a snapshot")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert {each["text"] for each in user.json("entries")["entries"]} == {
        rules[0],
        "Ask before deleting a snapshot",
    }


def test_by_keyboard_and_in_the_dark(page, user):
    older, _ = (user.remember(text) for text in ("Older note", "Something newer"))
    with page.expect_navigation():
        page.keyboard.press("5")
    for key in "jj":
        page.keyboard.press(key)
    with page.expect_navigation(url=f"**/entries/{older}"):
        page.keyboard.press("Enter")

    def brightness():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.get_by_label("Light or dark").click()
    page.reload()
    assert brightness() > 200


def test_the_demo_fits_a_phone_and_leaves_nothing(browser, user, tmp_path):  # noqa: F811
    (scratch := tmp_path / "scratch").mkdir()
    user.add_sample("codex")
    phone = {"viewport": {"width": 360, "height": 700}, "java_script_enabled": False}
    with (
        serving(user.env | {"TMPDIR": str(scratch)}, "--demo") as link,
        signed_in(browser, link, **phone) as page,
    ):
        for tab in page.locator("nav[aria-label=Main] a").all_inner_texts():
            page.get_by_label("Main").get_by_text(tab).click()
            for _ in range(2):  # the section, then its first row
                page.wait_for_load_state()
                assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
                assert str(tmp_path) not in page.content()
                assert tab == "Search" or not page.locator(".empty").count(), page.url
                if page.locator(".rows a.title").count():
                    page.locator(".rows a.title").first.click()
        assert list(scratch.iterdir())
    assert not list(scratch.iterdir())
    assert not user.data.exists()


@pytest.fixture
def listener():
    """A second site, which notes every request that reaches it."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", heard
        server.shutdown()


def test_a_hostile_transcript_stays_inert_even_without_the_policy(browser, user, store, archive, listener):  # noqa: F811
    site, heard = listener
    markup = (
        f"\"'></textarea></title><img src={site}/a onerror=window.ran=1><script>window.ran=1</script> canary"
    )
    text = "\n\n".join(
        [
            f"Never push to the canary branch <img src={site}/b>.",
            markup,
            f"![picture]({site}/c) <iframe src={site}/d></iframe> <link rel=stylesheet href={site}/e>",
            "[bait](javascript:window.ran=1) [bait](JAVASCRIPT&colon;window.ran=1) [bait](data:text/html,x) [bait](/x)",
            f'<meta http-equiv=refresh content="0;{site}/f"> <svg onload=window.ran=1> {{{{ 7 * 191 }}}}',
            f"```{markup}\n{markup}\n```",
        ]
    )
    session = archive(
        (Said, "1", "user", text),
        (Did, "2", markup, markup, (markup,)),
        (Failed, "2", markup),
        (Said, "3", "marker", markup),
        session=markup,
        title=markup,
        branch=markup,
        cwd=f"/code/{markup.replace('/', '')}",
    )
    turn = steps.of_session(store, session.number)[0]
    entry = remember(
        store, Draft(f"{markup}\n{text}", cues=[markup], sources=[turn.id]), Scope(session.project)
    ).entry
    recall = Recall("rcl_0123456789ab", turn.at, "prompt", "hook", "codex", session.id, session.project)
    recalls.add(store, recall._replace(items=(Item(entry.id, 0.9),), prompt_hash=prompt_hash(store, text)))
    notice(store)
    paths = [
        "/",
        "/sessions",
        "/entries",
        "/recalls",
        "/suggestions",
        "/try",
        f"/search?q={markup}",
        "/search?q=canary",
    ]
    story = f"/projects/{session.project}"
    paths += ["/projects", story, f"{story}/branch?name={quote(session.branch)}"]
    paths += [address(session).replace("/sessions/", "/recaps/")]
    paths += [f"{address(entry)}/edit", f"{address(turn)}?whole=1", *map(address, (entry, recall, session))]

    with serving(user.env) as link, signed_in(browser, link, bypass_csp=True) as page:
        for path in paths:
            assert page.goto(path).ok, path
            assert "canary" in page.locator("main").inner_text(), path
            assert (
                page.locator("main :is(script, img, iframe, link, meta, style, [onload], [onerror])").count()
                == 0
            ), path
            assert page.evaluate("window.ran") is None, path
        assert page.evaluate("[...document.links].filter(a => a.origin !== location.origin).length") == 0
        assert page.locator("a[href]", has_text=re.compile("^bait$")).count() == 0
        assert "{{ 7 * 191 }}" in page.locator("main").inner_text()
    assert heard == []


def test_the_policy_stops_what_escaping_would_miss(browser, user, listener):  # noqa: F811
    site, heard = listener
    with serving(user.env) as link, browser.new_page() as page:
        page.goto(link)
        with page.expect_console_message(lambda said: re.search("inline event handler", said.text)):
            page.evaluate(
                "html => document.body.innerHTML = html", f"<img src={site}/a onerror=window.ran=1>"
            )
        assert page.evaluate("window.ran") is None
    assert heard == []
