"""Earlier work reaches a new session from the logs alone, and only where it is related."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from support.claude_log import ClaudeLog

from backstory.archive import profiles
from backstory.recall.earlier import evidence
from backstory.store.database import open_store
from backstory.text import references, tokens

GOAL = "Retry the failed Stripe webhooks with exponential backoff, see issue #4821"
OUTCOME = (
    "Webhooks now retry with exponential backoff through `retry_delivery`, up to five times. "
    "The Stripe signature is verified again on each retry, and exhausted deliveries go to the dead letter table. "
    "The backoff schedule is in the billing settings."
)
RELATED = "The Stripe webhooks hit the dead letter table too early, check the backoff in retry_delivery"
OTHERS = [
    ("Translate the landing page into Portuguese", "The landing page has a Portuguese translation."),
    ("Compress the avatar thumbnails as WebP", "Avatar thumbnails are WebP files."),
    ("Upgrade the Terraform provider for the CDN", "Terraform uses the new CDN provider."),
]


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


@pytest.fixture
def worked(user, shop):
    """Yesterday's session on a branch, and later ones about other things."""
    log = ClaudeLog(user, "webhooks-session", shop, start=ago(hours=20), gitBranch="retry-webhooks")
    log.talk(GOAL, "I will look at the handler.")
    log.call("Edit", file_path=f"{shop}/billing/webhooks.py").result("ok").reply(OUTCOME)
    for hours, turns in enumerate(OTHERS, 8):
        ClaudeLog(user, f"other-{hours}", shop, start=ago(hours=hours), gitBranch=f"b{hours}").talk(*turns)
    user.run("sync")
    return log


def brief(user, shop, session="new", **options):
    text = user.hook("SessionStart", shop, session=session, source="startup", **options)
    user.settle()
    return text


def ask(user, shop, prompt, session="new", **options):
    return user.hook("UserPromptSubmit", shop, session=session, prompt=prompt, **options)


def test_the_brief_leads_with_the_session_on_this_branch(user, shop, worked):
    assert "trn_" not in brief(user, shop, "on-main")
    user.git(shop, "switch", "-c", "retry-webhooks")
    text = brief(user, shop)
    assert text.index(GOAL) < text.index("Webhooks now retry") < text.index("Latest sessions")
    assert "billing/webhooks.py" in text
    assert [user.json("show", turn)["text"] for turn in re.findall(r"trn_\w+", text)] == [GOAL, OUTCOME]
    assert OTHERS[0][0] in text
    assert ask(user, shop, RELATED) == "", "the context has that session"


def test_a_prompt_that_asks_to_go_on_gets_the_session_that_clearly_leads(user, shop, worked):
    assert ask(user, shop, "Delete the avatar page", "plain") == ""
    assert "WebP" in ask(user, shop, "Carry on with the avatar page", "asking")
    assert ask(user, shop, "Carry on with the Kubernetes ingress", "unknown") == ""
    assert ask(user, shop, "Continue", "bare") == ""
    ClaudeLog(user, "busy", shop).talk("Rename the invoices table", "Renamed.", "And its index", "Done.")
    user.run("sync")
    assert ask(user, shop, "Carry on with the avatar page", "busy") == "", "it means its own work"


def test_a_later_headless_session_is_pointed_out(user, shop, worked):
    ClaudeLog(user, "nightly", shop, start=ago(hours=1), entrypoint="sdk-cli").talk(
        "Build the site", "Built."
    )
    user.run("sync")
    for command in ("sessions", "recap", "handoff"):
        assert "nightly, was headless" in user.run(command, cwd=shop).stderr
    assert "headless" not in user.run("sessions", "--all", cwd=shop).stderr


def test_an_uncommitted_file_shows_which_session_goes_on(user, shop, worked):
    (shop / "billing").mkdir()
    (shop / "billing" / "webhooks.py").write_text("retry = True")
    assert "Webhooks now retry" in brief(user, shop)
    user.git(shop, "add", ".")
    user.git(shop, "commit", "-m", "Retry")
    assert "trn_" not in brief(user, shop, "later")


def test_on_the_trunk_only_a_session_of_a_short_while_ago_goes_on(user, shop, worked):
    ClaudeLog(user, "lunch", shop, start=ago(hours=1), gitBranch="main").talk(
        "Rename the kiosk module to terminal", "The kiosk module is called terminal in all imports."
    )
    user.run("sync")
    assert "called terminal" in brief(user, shop)


def test_the_brief_says_who_is_at_work(user, shop, worked):
    assert "At work" not in brief(user, shop, "first")
    ask(user, shop, "And make it six times", session="webhooks-session")
    user.git(shop, "switch", "-c", "retry-webhooks")
    text = brief(user, shop, "second")
    assert re.search(r"At work.*\n- webhooks.*in the middle of a turn", text)
    assert "probably continues" not in text


def test_standing_entries_keep_their_room(user, shop, store, worked):
    from backstory.memory.entries import Draft, remember
    from backstory.recall.ask import scope_of

    here = scope_of(store, None, str(shop), record=True)
    for number in range(30):
        remember(store, Draft(f"Never touch the ledger{number}x table by hand", "boundary"), here, force=True)
    user.git(shop, "switch", "-c", "retry-webhooks")
    text = brief(user, shop)
    rules = [line for line in text.splitlines() if "Never touch" in line]
    assert GOAL in text
    assert tokens.count(text) <= 800
    assert tokens.count("\n".join(rules)) > 250


@pytest.mark.parametrize("prompt", [RELATED, "finish #4821", "/fix 4821 https://example.com/a/b/issues/4821"])
def test_a_related_prompt_brings_the_session_once_for_each_context(user, shop, worked, prompt):
    text = ask(user, shop, prompt)
    assert GOAL in text
    assert "Webhooks now retry" in text
    assert ask(user, shop, prompt) == ""
    user.hook("SessionStart", shop, session="new", source="compact")
    user.settle()
    assert GOAL in ask(user, shop, prompt)


@pytest.mark.parametrize(
    "prompt", ["yes", "Add a dark theme to the settings page", "fix the failed tests, see #77"]
)
def test_other_prompts_bring_nothing(user, shop, worked, prompt):
    assert ask(user, shop, prompt) == ""


def test_the_later_word_on_a_decision_is_quoted(user, shop, worked):
    worked.talk("Store exhausted Stripe webhooks deliveries in Redis with the backoff state", "Understood.")
    worked.talk(
        "Changed my mind: store exhausted Stripe webhooks deliveries in Postgres, backoff too", "Understood."
    )
    worked.talk(
        "Now write the changelog entry for the release", "The changelog has an entry for release 2.4."
    )
    user.run("sync")
    text = ask(user, shop, "Where do exhausted Stripe webhooks deliveries get stored after the backoff?")
    assert "in Postgres" in text
    assert "in Redis" not in text


def test_a_command_that_names_its_issue_and_file_brings_the_session(user, shop, worked):
    command = "gh issue view 4821 && cat billing/webhooks.py"
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "t1"}
    assert user.hook("PreToolUse", shop, agent_id="helper", **call) == "", "a sub-agent gets none"
    user.remember("Any write to the store has the next call looked at", cwd=shop)
    assert GOAL in "".join(user.hook(event, shop, **call) for event in ("PreToolUse", "PostToolUse"))


def test_a_session_beyond_the_latest_is_found_by_its_number(user, shop, worked, monkeypatch):
    from backstory import settings
    from backstory.recall.ask import Ask, scope_of
    from backstory.recall.earlier.moments import Moment

    monkeypatch.setattr(evidence, "LATEST", 2)
    with open_store(str(user.data)) as store:
        here = scope_of(store, None, str(shop), record=False)
        asking = Ask(store, settings.load(user.env), here)
        found = {text: evidence.gather(asking, here.project, Moment(text)) for text in ("see #4821", "see")}
    assert [len(each) for each in found.values()] == [3, 2]
    assert found["see #4821"][-1].features["number asked"] == 1


def test_what_keeps_earlier_work_away(user, shop, worked):
    user.git(shop, "switch", "-c", "retry-webhooks")

    def handed(session, **env):
        return brief(user, shop, session, env=env) + ask(user, shop, RELATED, session, env=env)

    assert "backoff" in handed("plain")
    assert "backoff" not in handed("off", BACKSTORY_PROMPT_TURNS="off")
    assert ask(user, user.repository("blog"), RELATED, "elsewhere") == ""
    assert user.hook("SubagentStart", shop) == ""
    assert (
        "backoff" not in user.run("recall", "--cwd", shop, env={"BACKSTORY_EXCLUDE_AGENTS": "claude"}).stdout
    )
    user.run("topic", "new", "audit", "--review", cwd=shop)
    user.run("topic", "use", "audit", "--session", "reviewer", cwd=shop)
    assert "trn_" not in handed("reviewer")
    user.run("pause", cwd=shop)
    assert handed("paused") == ""
    user.run("resume", cwd=shop)
    user.run("purge", "webhooks-session", "--yes")
    assert "backoff" not in handed("purged")
    assert b"backoff" not in user.stored_bytes()


def test_a_redacted_word_leaves_the_profile(user, shop, worked):
    assert b"stripe" in user.stored_bytes()
    user.run("redact", "--yes", env={"BACKSTORY_REDACT_PATTERNS": "Stripe"})
    assert b"stripe" not in user.stored_bytes().lower()


def test_explain_the_ledger_and_feedback_cover_it(user, shop, worked):
    best, *others = user.json("recall", "--prompt", RELATED, "--explain", cwd=shop)["earlier"]
    assert (best["id"], best["stopped_by"], "backoff" in best["words"]) == ("webhooks-session", None, True)
    assert {each["stopped_by"] for each in others} == {"below the floor"}
    recall = re.search(r"rcl_\w+", ask(user, shop, RELATED))[0]
    assert user.json("show", recall)["items"][0]["id"] == "webhooks-session"
    user.run("feedback", recall, "webhooks")
    assert ask(user, shop, RELATED, "second") == ""
    user.run("feedback", recall, "webhooks", "--undo")
    assert GOAL in ask(user, shop, RELATED, "third")


def test_a_hook_makes_a_missing_profile_itself(user, shop, worked):
    with open_store(str(user.data)) as store:
        store.run("DELETE FROM profiles")
        assert GOAL in ask(user, shop, RELATED)
        profiles.update(store)
        assert store.value("SELECT count(*) FROM profiles") == 4


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("see https://example.com/a/b/pull/104 and SHOP-53", {"104", "shop-53"}),
        ("gh pr view 88; PR#60", {"88", "60"}),
        ("port 8080, python-3.11, color #fff, step #2", set()),
    ],
)
def test_numbers(text, numbers):
    assert references.numbers(text) == numbers


def test_the_brief_has_the_card(user, shop, worked):
    for name in ("one", "two"):
        log = ClaudeLog(user, name, shop, start=ago(hours=6)).talk("Check the invoices", "Checking.")
        for _ in range(2):
            log.call("Bash", command="make test").result("ok")
    user.run("sync")
    assert "test: `make test`" in brief(user, shop)


def test_setup_shows_the_recap_for_the_branch_of_the_latest_project(user, shop, worked):
    user.git(shop, "switch", "-c", "retry-webhooks")
    assert "Webhooks now retry" in user.run("setup", "--yes").stdout


def test_a_session_that_left_this_branch_is_not_continued(user, shop, worked):
    log = ClaudeLog(user, "left", shop, start=ago(hours=5), gitBranch="retry-webhooks")
    log.talk("Add a sitemap for the product pages", "I will start a branch.")
    log.call("Bash", command=f"git -C {shop} checkout -b sitemap").result("ok").reply(
        "The sitemap lists them all."
    )
    user.run("sync")
    for branch, goal in (("retry-webhooks", GOAL), ("sitemap", "Add a sitemap")):
        user.git(shop, "switch", "-c", branch)
        assert re.search(rf"- Goal .*{goal}", brief(user, shop, branch))


def test_a_session_that_was_closed_in_the_middle_of_a_turn_is_continued(user, shop):
    user.git(shop, "switch", "-c", "rename")
    log = ClaudeLog(user, "cut-off", shop, start=ago(minutes=1), gitBranch="rename")
    log.ask("Rename the orders table to purchases").call("Edit", file_path=f"{shop}/schema.sql").result("ok")
    user.run("sync")
    for session in ("cut-off", "never-logged"):
        ask(user, shop, "Go on", session=session)
    assert user.run("recall", cwd=shop).stdout.count("in the middle of") == 2
    for session in ("cut-off", "never-logged"):
        user.hook("SessionEnd", shop, session=session)
    text = brief(user, shop)
    assert "At work" not in text
    assert "probably continues session cut-off" in text


def test_the_users_correction_is_quoted_and_not_what_it_corrects(user, shop, worked):
    worked.talk("And then?", "Stripe webhooks with exhausted backoff go to Redis, as deliveries.")
    worked.talk("Changed my mind: keep exhausted deliveries in Postgres, not Redis", "Understood.")
    worked.talk(
        "Now write the changelog entry for the release", "The changelog has an entry for release 2.4."
    )
    user.run("sync")
    text = ask(user, shop, "Where do Stripe webhooks go when the backoff is exhausted?")
    assert "in Postgres" in text
    assert "go to Redis" not in text
