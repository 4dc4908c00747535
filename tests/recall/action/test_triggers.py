"""Triggers and holds, from the command line to the hook."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest
from support.claude_log import ClaudeLog
from support.mcp_client import mcp_tools
from support.user import wait_until

from backstory.errors import InvalidInputError
from backstory.memory import agent_writes, suggestions
from backstory.memory.entries import Draft, amend, remember
from backstory.model import EVERYWHERE, Triggers
from backstory.store.erasure import purges
from backstory.store.memory import entries

RULE = "Pushing deploys to production"
PUSH = Triggers(("git push*",))


@pytest.fixture
def project(user):
    return user.repository("acme")


def test_a_trigger_brings_its_entry_once_and_only_in_its_project(user, project):
    user.remember(RULE, "--on-command", "git push*", "--on-path", "deploy/", cwd=project)
    assert user.tool(user.repository("other"), command="git push") == ("", "")
    assert user.tool(project, command="git push", env={"BACKSTORY_TOOL_HOOKS": "off"}) == ("", "")
    text, refusal = user.tool(project, command="git push okapi")
    assert (RULE in text, refusal) == (True, "")
    assert user.tool(project, "Read", file_path="deploy/run.sh") == ("", "")
    assert RULE in user.tool(project, "Read", file_path="deploy/run.sh", session="another")[0]
    listed = user.json("recalls", "--all", cwd=project)["recalls"]
    assert [(each["kind"], each["tool"]) for each in listed] == [("action", "Read"), ("action", "Bash")]
    assert b"okapi" not in user.stored_bytes()


def test_a_hold_refuses_once_in_a_session_unless_that_cannot_be_recorded(user, project):
    entry = user.remember(RULE, "--on-command", "git push*", "--hold", cwd=project)
    assert RULE in user.hook("SessionStart", project)
    user.settle()
    with closing(sqlite3.connect(user.data / "backstory.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert user.tool(project, command="git push") == ("", "")
    assert RULE in user.tool(project, command="git push")[1]
    user.remember(f"{RULE} at once", "--supersedes", entry, cwd=project)
    user.hook("SessionStart", project, source="compact")
    assert user.tool(project, command="git push")[1] == ""
    assert "at once" in user.tool(project, command="git push", session="another")[1]
    user.settle()


def test_without_the_worker_a_call_that_matches_nothing_leaves_the_store_closed(user, project):
    entry = user.remember(RULE, "--on-command", "git push*", cwd=project)

    def opens_store(command):
        script = (
            "import sys; from backstory.hook import in_process, run; "
            "in_process.open_store = lambda *a, **k: print('opened', flush=True); run(['--hook', 'claude-code'])"
        )
        payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project)}
        python = type(user)(user.home, sys.executable)
        return bool(
            python.run("-c", script, stdin=json.dumps(payload | {"tool_input": {"command": command}})).stdout
        )

    user.tool(project, command="ls")
    before = user.stored_bytes()
    assert (opens_store("git status"), user.stored_bytes()) == (False, before)
    assert opens_store("git push")
    user.run("amend", entry, "--on-command", "git status")
    assert RULE in user.tool(project, command="git status")[0]


def test_triggers_are_amended_exported_and_imported(user, project, tmp_path):
    entry = user.remember(RULE, "--on-command", "git push*", "--on-path", "./db", cwd=project)
    user.run("amend", entry, "--drop-trigger", "git push*", "--on-command", "make  deploy", "--hold")
    other = type(user)(tmp_path / "other")
    exported = user.run("export").stdout
    assert "agent's shell" in other.fails("import", "-", stdin=exported, env={"CODEX_THREAD_ID": "1"})
    other.run("import", "-", stdin=exported)
    shown = other.json("show", entry)
    assert (shown["on_command"], shown["on_path"], shown["hold"]) == (["make deploy"], ["db"], True)


def test_an_agent_sets_triggers_but_no_hold(user, project):
    with mcp_tools(user, project) as tools:
        tools.call("remember", text=RULE, on_command=["git push*"])
        tools.fails("remember", text=RULE, hold=True)
        (entry,) = user.json("entries", cwd=project)["entries"]
        assert (entry["on_command"], entry["hold"]) == (["git push*"], False)
        assert "agent's shell" in user.fails(
            "amend", entry["id"], "--hold", env={"CLAUDE_CODE_SESSION_ID": "1"}
        )
        user.run("amend", entry["id"], "--hold")
        assert "Only the user" in tools.fails("remember", text=RULE, on_command=["*"])
        assert "Not saved" in tools.call("remember", text="Push freely", supersedes=entry["id"])


def test_a_suggestion_keeps_its_triggers(store):
    draft = Draft("Never push on a Friday", "boundary", author="codex", triggers=PUSH)
    waiting = agent_writes.remember(store, draft, EVERYWHERE).suggestion
    assert suggestions.accept(store, waiting.id).triggers == PUSH


@pytest.mark.parametrize(
    ("triggers", "cause"),
    [
        (Triggers(hold=True), "needs a command or a path"),
        (Triggers((" ",)), "needs a pattern"),
        (Triggers(("make && git push",)), "several commands"),
        (Triggers(("curl -H ghp_" + "Zq7x" * 9,)), "secret"),
        (Triggers(on_path=("/etc/hosts",)), "within the repository"),
        (Triggers(on_path=tuple(map(str, range(21)))), "at most 20"),
    ],
)
def test_a_bad_trigger_is_refused_and_nothing_is_saved(store, triggers, cause):
    with pytest.raises(InvalidInputError, match=cause):
        remember(store, Draft(RULE, triggers=triggers), EVERYWHERE)
    assert entries.count(store) == 0


def test_triggers_merge_across_devices_and_versions_and_go_with_a_purge(hub):
    laptop, desktop = hub.replica("laptop"), hub.replica("desktop")
    first = laptop.remember(RULE, triggers=Triggers(("git push*", "okapi deploy"), hold=True))
    hub.settle()
    amend(laptop.store, first, add_triggers=Triggers(on_path=("db",)), drop_triggers=PUSH)
    second = desktop.remember(f"{RULE} at once", supersedes=first)
    hub.settle()
    for device in (laptop, desktop):
        assert entries.get(device.store, second).triggers == (("okapi deploy",), ("db",), True)
    purges.purge(desktop.store, second)
    hub.settle()
    hub.wipe()
    for device in (laptop, desktop):
        purges.wipe(device.store)
        assert b"okapi" not in device.stored_bytes()
    assert b"okapi" not in hub.logged()


def test_without_tool_hooks_the_next_prompt_brings_what_the_last_turn_triggered(user, project):
    for text, trigger in ((RULE, "git push*"), ("Okapis graze at dawn", "make")):
        user.remember(text, "--on-command", trigger, cwd=project)
    user.remember("The schema is generated", "--on-path", "*.sql", cwd=project)
    log = ClaudeLog(user, "session-1", project).ask("Build it").call("Bash", command="make").result("")
    log.ask("Ship it").call("Bash", command="git push").result("")
    log.call("Edit", file_path=str(project / "db" / "schema.sql")).result("")
    user.run("sync")
    text = user.hook("UserPromptSubmit", project, prompt="go on")
    assert (RULE in text, "The schema" in text, "Okapis" in text) == (True, True, False)
    assert RULE not in user.hook("UserPromptSubmit", project, prompt="go on")


def test_the_worker_hands_over_and_leaves_a_hold_to_the_hook(user, project):
    user.remember(RULE, "--on-command", "git push*", "--hold", cwd=project)
    user.remember("Okapis graze at dawn", "--on-command", "make", cwd=project)
    user.env |= {"BACKSTORY_WORKER": "on", "HF_HUB_OFFLINE": "1"}
    try:
        user.tool(project, command="ls")
        wait_until(lambda: user.json("worker", "status", check=False)["pid"])
        assert "Okapis" in user.tool(project, command="make")[0]
        assert [RULE in user.tool(project, command="git push")[1] for _ in range(2)] == [True, False]
        assert not (user.data / "worker.wanted").exists(), "a hold starts no second worker"
    finally:
        user.run("worker", "stop")


def test_saving_confirms_triggers_and_takes_an_absolute_path_in_the_repository(user, project):
    given = ("--on-command", "git push*", "--on-path", project / "db" / "*.sql", "--hold")
    saved = user.run("remember", RULE, *given, cwd=project)
    assert "at the command `git push*` or the path `db/*.sql`. A session's first such call" in saved.stderr
    assert "tool_hooks" not in saved.stderr
    amend_path = ("amend", saved.stdout.strip(), "--on-path")
    said = user.run(*amend_path, project / "a" / "b", cwd=project, env={"BACKSTORY_TOOL_HOOKS": "off"}).stderr
    assert ("`a/b`" in said, "tool_hooks is off" in said) == (True, True)
    assert "not a path within" in user.fails(*amend_path, project.parent / "other" / "b", cwd=project)
