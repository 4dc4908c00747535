"""What was handed over and why, and trying it again, in a real browser."""
# ruff: noqa: F811  # fixtures are imported

import re
import uuid

import pytest
from playwright.sync_api import expect
from support.browser import browser, press, signed_in  # noqa: F401  # a fixture
from support.claude_log import ClaudeLog
from support.pages import hook, page, served_here  # noqa: F401  # a fixture
from support.talk import talk

from backstory.app.sync.reading import sync
from backstory.memory.entries import Draft, remember
from backstory.model import EVERYWHERE, Scope, Triggers
from backstory.store import projects
from backstory.web.templating import address

RULE = "Webhook deliveries are retried with exponential backoff for 24 hours"
PROMPT = "why are webhook deliveries retried with exponential backoff?"
ERROR = "kiln.db.SchemaDrift: revision 3fa85f64c1 is behind /srv/kiln/heads (12 pending)"


@pytest.fixture
def here(store, shop):
    return Scope(projects.of_directory(store, str(shop), record=True).id)


def asks(store, shop, prompt=PROMPT, session="now"):
    return hook(store, "UserPromptSubmit", shop, session, {"prompt_turns": False}, prompt=prompt)


def test_an_entry_that_the_brief_cut_comes_whole_and_each_silence_has_its_reason(
    page, store, user, shop, here
):
    text = f"{RULE}. {'The receiver may be down for a while, and then it catches up in order. ' * 4}Finale."
    remember(store, Draft(text), here)
    _, brief = hook(store, "SessionStart", shop, source="startup")
    assert text in asks(store, shop)[0]
    unrelated = "Please center the logo in `__init__.py`, *not* the # footer"
    _, again = asks(store, shop)
    _, quiet = asks(store, shop, unrelated)
    _, slash = asks(store, shop, "/review the logo")

    page.goto(address(brief))
    expect(page.locator(".items")).to_contain_text(re.compile("Latest entries.*Cut short", re.DOTALL))
    page.goto(address(quiet))
    expect(page.locator("main")).to_contain_text("shows here once its session's log is read")
    command = "<command-name>/review</command-name>\n<command-args>the logo</command-args>"
    ClaudeLog(user, "now", shop).ask(PROMPT).ask(PROMPT).ask(unrelated).ask(command)
    sync(store, user.env)
    page.reload()
    expect(page.locator(".typed")).to_have_text(unrelated)
    page.goto(address(slash))
    expect(page.locator(".typed")).to_have_text("/review the logo")

    page.goto("/recalls?all=1")
    expect(page.locator(".meta a.tag")).to_have_text(
        [
            "Quiet: a slash command",
            "Quiet: nothing relevant",
            "Quiet: an entry matched but was left out (already handed over)",
        ]
    )
    press(page, f"Quiet: {again.quiet}")
    expect(page.locator(".rows .title")).to_have_text([f"“{PROMPT}”"])


def test_a_mark_follows_an_entry_whose_typos_are_fixed(page, store, user, shop, here):
    old = remember(store, Draft(RULE.replace("Webhook", "Webhok").replace("backoff", "backof")), here).entry
    _, recall = asks(store, shop)
    talk(store, user, shop, "now", PROMPT)
    page.goto(address(recall))
    expect(page.locator(".why")).to_contain_text(re.compile("Shares with the prompt: .*exponential"))
    press(page, "Not relevant here")
    page.goto(f"{address(old)}/edit")
    page.get_by_label("Text").fill(RULE)
    press(page, "Save entry")
    expect(page.locator("#marked")).to_contain_text(PROMPT)
    expect(page.locator("#recalls")).to_contain_text("Handed over 1 time")
    assert (
        asks(store, shop, session="second")[1].quiet
        == "an entry matched but was left out (marked as not relevant)"
    )
    press(page, "Relevant after all")
    assert RULE in asks(store, shop, session="third")[0]


def test_back_and_reload_bring_a_tried_prompt_and_its_results_again(page, store):
    remember(store, Draft(RULE), EVERYWHERE)
    prompt = page.get_by_role("textbox", name="Prompt")
    for is_posted in (True, False):
        page.goto("/try")
        prompt.fill(PROMPT)
        if is_posted:
            press(page, "Try it")
        press(page, RULE)
        for again in (page.go_back, page.reload):
            again()
            expect(prompt).to_have_value(PROMPT)
            expect(page.locator("#answer .items")).to_contain_text(RULE)
        assert page.url.endswith("/try")
        page.goto("/entries")


def test_a_hold_a_fix_and_a_recap_say_why_they_were_handed_over(page, store, user, shop, here):
    user.git(shop, "checkout", "-b", "retries")
    past = ClaudeLog(user, "past", shop, gitBranch="retries").ask("Get the webhook retry tests going")
    past.call("Bash", command="make test").result(f"Exit code 1\n{ERROR}", failed=True)
    past.call("Bash", command="make migrate").result("ok").call("Bash", command="make test").result("ok")
    past.reply("The retry tests pass now that the schema is migrated.")
    sync(store, user.env)
    remember(store, Draft("Rebase before you push", triggers=Triggers(("git push*",), hold=True)), here)

    now = ClaudeLog(user, "now", shop).ask("Carry on")

    def runs(event, command, **fields):
        now.open_call = f"toolu_01{uuid.uuid4().hex}"  # a short numbered id would not identify the call
        block = {"type": "tool_use", "id": now.open_call, "name": "Bash", "input": {"command": command}}
        now.write(now.line("assistant", [block]))
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": now.open_call}
        return hook(store, event, shop, **call, **fields)[1]

    fix = runs("PostToolUseFailure", "make test", error=f"Exit code 1\n{ERROR}")
    now.result(f"Exit code 1\n{ERROR}", failed=True)
    runs("PreToolUse", "git push origin retries")
    sync(store, user.env)

    page.goto("/recalls")
    expect(page.locator(".rows .title")).to_have_text(
        ["Held git push origin retries", "At the failure of make test"]
    )
    expect(page.locator(".why")).to_have_text(
        ["Its trigger “git push*” matched", "The same error was met and got past before"]
    )
    page.goto(address(fix))
    told = re.compile(
        "Past fix make test failed: kiln.db.SchemaDrift.*Ran make migrate.*without error make test", re.DOTALL
    )
    expect(page.locator(".items")).to_contain_text(told)
    press(page, "Try it again now")
    expect(page.get_by_role("textbox", name="Error")).to_have_value(ERROR)
    expect(page.locator("#answer .items")).to_contain_text(told)

    goal = "Get the webhook retry tests going again for the zeppelin exporter"
    talk(
        store,
        user,
        shop,
        "before",
        goal,
        ("reply", "The exporter's retry tests all pass now."),
        branch="retries",
    )
    hook(store, "Stop", shop, "before")
    _, brief = hook(store, "SessionStart", shop, "next", source="startup")
    page.goto(address(brief))
    expect(page.locator(".items")).to_contain_text(
        re.compile(f"Recap.*same piece of work.*You {goal}", re.DOTALL)
    )
    page.goto("/try")  # the preview starts in the checkout, and so on its branch
    expect(page.locator("#answer")).to_contain_text(re.compile(f"probably continues.*{goal}", re.DOTALL))
