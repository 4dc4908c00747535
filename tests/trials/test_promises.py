"""Failures known from the public trackers of similar tools, where no other test keeps them away."""

import re
import stat
import time

import psutil
from support.claude_log import ClaudeLog
from support.hub import HubProcess
from support.mcp_client import mcp_tools
from support.memory import ENTRY, PROMPT
from support.user import REPOSITORY, wait_until

from backstory.archive.ingest.parcels import Job, parcels
from backstory.store.archive.sources import Reading

KEY = "ghp_" + "Zq7x" * 9


def test_every_test_that_the_page_names_exists():
    page = (REPOSITORY / "docs" / "trials.md").read_text()
    named = re.findall(r"`([\w/]+\.py)::(\w+)", page)
    assert len(named) > 17
    for file, test in named:
        assert f"def {test}(" in (REPOSITORY / "tests" / file).read_text(), (file, test)


def test_an_idle_worker_never_wakes_has_no_port_and_all_files_are_private(user):
    user.env |= {"BACKSTORY_WORKER": "on", "HF_HUB_OFFLINE": "1"}
    ClaudeLog(user, "s").talk("Hello there", "Hello")
    user.hook("SessionStart", user.home)
    user.run("recall", "--hook", "codex", stdin="makes the log")
    try:
        worker = psutil.Process(wait_until(lambda: user.json("worker", "status", check=False)["pid"]))
        user.settle()

        def slept_through():
            before = worker.num_ctx_switches(), worker.threads()
            time.sleep(1.5)
            return (worker.num_ctx_switches(), worker.threads()) == before

        wait_until(slept_through, 20)
        assert worker.net_connections("inet") == []
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (user.data, *user.data.rglob("*"))}
        assert {name: mode for name, mode in modes.items() if mode & 0o077} == {}
    finally:
        user.run("worker", "stop")


def test_status_shows_the_last_hook_and_the_failed_files(user):
    def claude():
        return next(each for each in user.json("status")["agents"] if each["id"] == "claude-code")

    memory = ClaudeLog(user, "s").talk("Hello there", "Hello").path.parent / "memory"
    assert not claude()["last_hook"]
    memory.mkdir()
    (memory / "note.md").write_bytes("Größe".encode("utf-16"))
    user.hook("Stop", user.home)
    user.settle()
    assert claude()["last_hook"]
    assert (claude()["files_read"], claude()["files_failed"]) == (1, 1)


def test_the_file_that_claude_code_rewrites_is_left_to_its_own_command(user):
    (user.home / ".claude.json").write_text(before := '{"numStartups": 3}')
    (user.bin / "claude").write_text('#!/bin/sh\necho "$1 $2" >> "$HOME/calls"\n')
    (user.bin / "claude").chmod(0o755)
    user.run("agents", "connect", "claude-code", "--yes", check=False)
    assert "mcp add-json" in (user.home / "calls").read_text()
    assert (user.home / ".claude.json").read_text() == before


def test_a_long_log_is_stored_in_bounded_pieces(user):
    log = ClaudeLog(user, "s").talk(*["word " * 20_000] * 300)
    job = Job(str(log.path), Reading(str(log.path), "claude-code", "log", ""), "stamp", 0)
    pieces = [sum(len(each.steps) for each in parcel.pending) for parcel in parcels(job)]
    assert sum(pieces) == 300
    assert max(pieces) < 200


def test_only_the_replacement_of_a_decision_is_handed_over(user):
    old = user.remember(f"{ENTRY} on Mondays", "--kind", "decision", "--pin")
    new = user.remember(f"{ENTRY} on Fridays", "--supersedes", old)
    with mcp_tools(user, user.home) as tools:
        handed = [tools.call("brief", about=PROMPT), tools.call("search", query=ENTRY)]
    handed += [
        user.hook(event, user.home, session=event, prompt=PROMPT)
        for event in ("SessionStart", "UserPromptSubmit")
    ]
    for text in handed:
        assert new in text
        assert "Mondays" not in text


def test_an_item_that_the_agent_did_not_name_is_only_not_cited(user):
    user.remember(ENTRY)
    user.hook("UserPromptSubmit", user.home, prompt=PROMPT)
    assert "not cited" in user.run("show", user.json("recalls")["recalls"][0]["id"]).stdout


def test_no_page_gives_a_hit_rate_without_the_false_injections():
    pages = [
        path.read_text().lower() for path in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md"))
    ]
    assert {bool(re.search("false.injection", page)) for page in pages if "hit rate" in page} == {True}


def test_each_tool_says_when_to_use_it(user):
    with mcp_tools(user, user.home) as tools:
        assert {tool.description.split()[0] for tool in tools.listed()} == {"Use", "Call"}


def test_a_relay_sends_its_hub_no_secret_and_nothing_that_is_excluded(tmp_path):
    hub = HubProcess(tmp_path / "hub").start()
    try:
        relay = hub.device(tmp_path / "relay", "--relay")
        client = relay.repository("client")
        relay.env |= {"BACKSTORY_EXCLUDE_DIRECTORIES": str(client), "BACKSTORY_REDACT_PATTERNS": r"TAPIR-\d+"}
        ClaudeLog(relay, "s1", client).talk("The okapi contract", "Noted")
        ClaudeLog(relay, "s2").talk(f"Use {KEY} for TAPIR-4711", "The quokka is fine")
        with mcp_tools(relay, relay.home) as tools:
            assert "quokka" in tools.call("search", query="quokka")
            tools.call("remember", text=f"TAPIR-4711 needs {KEY}", cues=["TAPIR-4711"])
            assert "exclude_directories" in tools.fails("search", query="okapi", cwd=str(client))
        assert re.findall(rb"(?i)okapi|tapir|zq7x", hub.user.stored_bytes()) == []
    finally:
        hub.kill()
