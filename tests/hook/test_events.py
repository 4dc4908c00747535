"""What each event brings, and that nothing comes twice."""

import json
import re

import pytest
from support.claude_log import ClaudeLog
from support.memory import ENTRY, PROMPT, save, save_beyond_the_brief
from support.talk import log
from support.user import SAMPLES, wait_until

SESSION = "11111111-aaaa-4aaa-8aaa-111111111111"


@pytest.fixture
def project(user):
    return user.repository("acme")


@pytest.fixture
def entry(user, project):
    return save_beyond_the_brief(user, project)


def quiet_reasons(user, project):
    return [each["quiet"] for each in reversed(user.json("recalls", "--all", cwd=project)["recalls"])]


def test_nothing_is_repeated_until_the_context_is_emptied(user, project, entry):
    def start(source):
        return user.hook("SessionStart", project, source=source)

    def prompt():
        return user.hook("UserPromptSubmit", project, prompt=PROMPT)

    assert "Server number 9" in start("startup")
    assert ENTRY in prompt()
    assert (prompt(), start("resume"), prompt()) == ("", "", "")
    for source in ("compact", "clear"):
        assert "Server number 9" in start(source)
        assert ENTRY in prompt()
    assert ENTRY in user.hook("UserPromptSubmit", project, session="another", prompt=PROMPT)


def test_a_session_resumed_from_before_backstory_gets_a_brief(user, project, entry):
    assert "Server number 9" in user.hook("SessionStart", project, source="resume")


def test_what_the_brief_holds_is_not_matched_again(user, project):
    save(user, project, ENTRY)
    assert ENTRY in user.hook("SessionStart", project)
    assert user.hook("UserPromptSubmit", project, prompt=PROMPT) == ""


def test_a_fork_holds_what_its_log_shows_and_not_what_the_latest_session_has(user, project, entry):
    brief = user.hook("SessionStart", project, session="origin")
    user.hook("SessionStart", project, session="latest")
    user.hook("UserPromptSubmit", project, session="latest", prompt=PROMPT)
    log(user, project, SESSION, f"{brief}\nHello there")
    fork = {"session": SESSION, "transcript_path": str(next(user.home.rglob(f"{SESSION}.jsonl")))}
    assert user.hook("SessionStart", project, source="fork", **fork) == ""
    assert ENTRY in user.hook("UserPromptSubmit", project, prompt=PROMPT, **fork)


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        (f"/review {PROMPT}", "a slash command"),
        (f"<task-notification>{PROMPT}", "a machine-made prompt"),
        ("yes, the webhooks", "a short prompt"),
        ("Please center the logo on the landing page", "nothing relevant"),
    ],
)
def test_a_quiet_prompt_is_recorded_with_its_reason(user, project, entry, prompt, reason):
    assert user.hook("UserPromptSubmit", project, prompt=prompt) == ""
    assert quiet_reasons(user, project) == [reason]
    assert user.json("recalls", cwd=project)["recalls"] == []


def test_a_path_is_no_slash_command_and_cjk_counts_for_more(user, project, entry):
    assert ENTRY in user.hook("UserPromptSubmit", project, prompt=f"/srv/hooks.py fails. {PROMPT}")
    save(user, project, "数据库迁移必须先在预发环境演练")
    assert "预发环境" in user.hook("UserPromptSubmit", project, prompt="数据库迁移要在预发环境演练吗")


@pytest.mark.parametrize(
    ("env", "brief", "match"),
    [
        ({"BACKSTORY_RECALL": "off"}, False, False),
        ({"BACKSTORY_HEADLESS": "off"}, True, True),
        ({"BACKSTORY_HEADLESS": "off", "CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, False, False),
        ({"BACKSTORY_PROMPT_INJECT": "off"}, True, False),
        ({"BACKSTORY_PROMPT_MIN_SCORE": "1"}, True, False),
        ({"AI_AGENT_DEPTH": "fast"}, True, False),
        ({"AI_AGENT_DEPTH": "fast", "BACKSTORY_DEPTH": "deep"}, True, True),
        ({"BACKSTORY_DEPTH": "bottomless"}, True, True),
    ],
)
def test_settings(user, project, entry, env, brief, match):
    started = user.hook("SessionStart", project, env=env)
    assert bool(started) == brief
    assert bool(user.hook("UserPromptSubmit", project, prompt=PROMPT, env=env)) == match
    assert ("`search` before" in started) == (brief and not match and "BACKSTORY_PROMPT_MIN_SCORE" not in env)


def test_the_environment_overrides_the_file(user, project, entry):
    (user.data / "config.toml").write_text('recall = "off"\n')
    assert user.hook("SessionStart", project) == ""
    assert user.hook("SessionStart", project, env={"BACKSTORY_RECALL": "on"})


def test_a_pinned_domain_takes_the_place_of_the_project(user, project, entry):
    user.remember("Water the ferns on Sundays", "--domain", "Personal:Home")
    assert "ferns" not in user.hook("SessionStart", project)
    brief = user.hook("SessionStart", project, env={"BACKSTORY_DOMAIN": "personal:home"})
    assert "ferns" in brief
    assert "syslog" not in brief


def test_the_ledger_has_no_text_and_shows_prompt_and_use_once_the_log_is_read(user, project, entry):
    handed = user.hook("UserPromptSubmit", project, session=SESSION, prompt=PROMPT)
    recall = re.search(r"rcl_\w{12}", handed)[0]
    assert b"Why are" not in user.stored_bytes()
    shown = user.json("show", recall)
    assert (shown["agent"], shown["session"], shown["prompt"], shown["budget"]) == (
        "claude-code",
        SESSION,
        None,
        400,
    )
    assert [(item["id"], item["used"]) for item in shown["items"]] == [(entry, False)]
    assert f"{recall} prompt {entry}=" in (user.data / "backstory.log").read_text()

    log(
        user,
        project,
        SESSION,
        PROMPT,
        ("run", f"backstory show {entry[:11]}"),
        "Thanks, and now the next thing",
    )
    user.hook("Stop", project, session=SESSION)
    wait_until(lambda: user.json("show", recall)["prompt"])
    user.run("forget", entry)
    shown = user.json("show", recall)
    assert shown["prompt"] == PROMPT
    assert [(item["used"], item["status"]) for item in shown["items"]] == [(True, "forgotten")]
    assert "(forgotten)" in user.run("show", recall).stdout


def test_a_preview_gives_the_same_and_records_nothing(user, project, entry):
    preview = user.json("recall", "--prompt", "-", "--explain", "--cwd", project, stdin=PROMPT)
    assert quiet_reasons(user, project) == []
    assert preview["candidates"][0]["id"] == entry
    handed = user.hook("UserPromptSubmit", project, prompt=PROMPT)
    assert handed.splitlines()[1:] == preview["text"].splitlines()[1:]


def test_an_unknown_agent_speaks_the_neutral_dialect(user, project, entry):
    payload = json.dumps({"event": "prompt", "session": "s", "cwd": str(project), "prompt": PROMPT})
    assert ENTRY in json.loads(user.run("recall", "--hook=my-editor", stdin=payload).stdout)["context"]
    assert user.json("recalls", cwd=project)["recalls"][0]["agent"] == "my-editor"


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_every_captured_payload_is_understood(user, agent):
    for path in sorted((SAMPLES / agent / "hooks").glob("*.json")):
        reply = user.run("recall", "--hook", agent, stdin=path.read_text()).stdout
        assert not reply or path.name.startswith("SessionStart"), path.name
    assert user.json("status")["errors"] == []


def test_referring_back_to_a_turn_that_was_handed_over_is_quiet_for_that_reason(user, store, shop):
    ClaudeLog(user, "earlier", shop).talk("Go on", "We fixed the zeppelin ballast by draining tank four.")
    user.run("sync")
    prompt = "How did we fix the zeppelin ballast last time?"
    assert "tank four" in user.hook("UserPromptSubmit", shop, session="now", prompt=prompt)
    assert user.hook("UserPromptSubmit", shop, session="now", prompt=prompt) == ""
    assert store.column("SELECT quiet FROM recalls WHERE quiet IS NOT NULL") == [
        "a past turn matched but was left out (already handed over)"
    ]
