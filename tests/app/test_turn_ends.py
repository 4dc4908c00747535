"""The sync at the end of a turn: which logs it reads, and when the others are read."""

import json
import os
import time

import pytest
from support.claude_log import ClaudeLog

from backstory import agents
from backstory.app import refresh
from backstory.app.background import jobs, turns
from backstory.app.hooks import answering
from backstory.app.sync import reading


@pytest.fixture
def hook(user, monkeypatch):
    """Leaves the request that a hook would leave, after all logs were just listed. It starts no process."""
    monkeypatch.setattr(refresh, "_SECOND_LOOK_SECONDS", 0)
    monkeypatch.setattr(jobs, "start", lambda *_: None)
    user.data.mkdir(exist_ok=True)

    def request(log, event="Stop", agent="claude-code"):
        payload = {"hook_event_name": event, "session_id": "s", "transcript_path": log and str(log)}
        call = answering.parse(agent, json.dumps(payload).encode(), user.env)
        answering.request_sync(str(user.data), call, user.env)

    request(None, "SessionStart")
    serve(user)
    return request


def serve(user):
    refresh.serve_requests(str(user.data), user.env)


def read(store):
    return set(store.column("SELECT id FROM sessions WHERE turns"))


def talk(user, *sessions):
    return [ClaudeLog(user, each).talk(f"Tidy {each}", "Done") for each in sessions]


def test_the_installed_hook_reads_the_named_log_and_its_sub_agents(user, store):
    user.hook("SessionStart", user.home)
    user.settle()
    own, _ = talk(user, "own", "other")
    child = ClaudeLog(user, "own", agentId="a1", isSidechain=True)
    child.path = own.path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    child.path.parent.mkdir(parents=True)
    child.talk("Look for the glaze", "Found it")
    user.hook("Stop", user.home, session="own", transcript_path=str(own.path))
    user.settle()
    assert read(store) == {"own", "a1"}
    assert "other" in user.run("search", "tidy", "--global").stdout


@pytest.mark.parametrize("cause", ["time", "start", "unknown agent", "cut short"])
def test_all_logs_are_read_in_good_time(user, store, hook, cause):
    own, _ = talk(user, "own", "other")
    hook(own.path)
    serve(user)
    assert read(store) == {"own"}
    if cause == "time":
        os.utime(user.data / "sync.looked", (time.time() - 601,) * 2)
    elif cause == "start":
        hook(own.path, "SessionStart")
    elif cause == "unknown agent":
        call = answering.parse("mine", b'{"event": "stop", "session": "s"}', user.env)
        answering.request_sync(str(user.data), call, user.env)
    else:
        turns.want_full_look(str(user.data))
        with pytest.raises(KeyboardInterrupt), turns.full_look(str(user.data)):
            raise KeyboardInterrupt
    hook(own.path)
    serve(user)
    assert read(store) == {"own", "other"}


def test_requests_that_come_during_a_sync_are_served(user, store, hook, monkeypatch):
    first, second, third, _ = talk(user, "first", "second", "third", "other")
    sync, waiting = reading.sync, [second, third]

    def busy(*arguments, **options):
        while waiting:
            hook(waiting.pop().path)
        return sync(*arguments, **options)

    monkeypatch.setattr(reading, "sync", busy)
    hook(first.path)
    serve(user)
    assert read(store) == {"first", "second", "third"}
    assert os.listdir(user.data / "sync.turns") == []


def test_a_path_that_is_none_of_the_agents_logs_is_not_read_and_its_logs_are(user, store, hook):
    (stray,) = talk(user, "stray")
    folder, text = stray.path.parent, stray.path.read_bytes()
    stray.path.unlink()
    (folder / "memory").mkdir()
    files = [user.home / "stray.jsonl", folder / "stray.txt", folder / "memory" / "stray.jsonl"]
    for file in files:
        file.write_bytes(text)
    named = [
        None,
        *files,
        f"{folder}/../../../stray.jsonl",
        folder,
        folder / "gone.jsonl",
        f"{folder}/\0.jsonl",
    ]
    for number, path in enumerate(named):
        talk(user, f"s{number}")
        hook(path)
        serve(user)
        assert read(store) == {f"s{each}" for each in range(number + 1)}


@pytest.mark.parametrize("rule", ['exclude_agents = ["claude-code"]', 'exclude_directories = ["~/client"]'])
def test_a_named_log_that_is_excluded_is_not_read(user, store, hook, rule):
    (user.data / "config.toml").write_text(rule)
    hook(ClaudeLog(user, "own", user.home / "client").talk("About the okapi", "Done").path)
    serve(user)
    assert read(store) == set()
    assert b"okapi" not in user.stored_bytes()


def test_codex_has_its_log_read_with_those_of_the_latest_days(user):
    sessions, layout = user.home / ".codex" / "sessions", agents.named("codex").layout
    days = ["2024/05/01", "2024/06/01", "2024/12/31", "2025/01/01"]
    logs = [sessions / day / f"rollout-{day.replace('/', '-')}.jsonl" for day in days]
    for path in [*logs, titles := sessions.parent / "session_index.jsonl"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    found = layout.turn_logs(user.env, str(logs[0]))
    assert [each.path for each in found] == list(map(str, [logs[0], *logs[2:], titles]))
    assert set(found) < set(layout.logs(user.env))
    assert not layout.turn_logs(user.env, str(titles))
