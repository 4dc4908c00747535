"""A hook exits 0 and prints a reply or nothing, whatever is broken; `status` then names the cause."""

import json
import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.memory import ENTRY, PROMPT, save
from support.user import IS_WINDOWS, PROGRAM, User

from backstory import settings
from backstory.agents.kit.config import HOOK_SECONDS
from backstory.system import shells, worker_socket


def payload(cwd, session="s"):
    return json.dumps(
        {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(cwd), "prompt": PROMPT}
    )


def run(user, data, *arguments, **options):
    command = [PROGRAM, "recall", *(arguments or ("--hook", "claude-code"))]
    data = data.encode() if isinstance(data, str) else data
    result = subprocess.run(
        command, input=data, env=user.env, capture_output=True, timeout=60, check=False, **options
    )
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode()


def told(user):
    return user.run("status", check=False).stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a JSON object"),
        (b"\xff\xfe{", "not a JSON object"),
        (b"[" * 200_000, "not a JSON object"),
        (b'{"prompt": "my secret plan"}', "lacks hook_event_name"),
        (b" " * (17 << 20), "over 16 MiB"),
    ],
    ids=["empty", "binary", "deep", "incomplete", "huge"],
)
def test_bad_input(user, data, cause):
    assert run(user, data) == ""
    assert cause in told(user)
    assert b"secret plan" not in user.stored_bytes()


def test_odd_but_readable_input(user):
    save(user, user.home, ENTRY)
    assert ENTRY in run(user, "\ufeff" + payload(user.home, "bom") + "\r\n")
    assert ENTRY in run(user, payload(user.home, "\ud800").replace("Why", "\\udc00 \\u0000 Why"))
    assert ENTRY in run(user, payload(user.home, "flags"), "--from-a-later-version", "--hook", "codex", "-x")


def test_a_bad_agent_name(user):
    assert run(user, payload(user.home), "--hook") == run(user, payload(user.home), "--hook", "../up") == ""
    assert "needs an agent's name" in told(user)


@pytest.mark.parametrize("fault", ["locked", "corrupt", "newer", "config.toml"])
def test_a_broken_store(user, fault):
    save(user, user.home, ENTRY)
    database = sqlite3.connect(user.data / "backstory.db", isolation_level=None)
    if fault == "locked":
        database.execute("BEGIN IMMEDIATE")
    elif fault == "newer":
        database.execute("PRAGMA user_version = 999")
    elif fault == "corrupt":
        (user.data / "backstory.db").write_bytes(b"not a database" * 1000)
    else:
        (user.data / "config.toml").write_text("recall = ")
    assert run(user, payload(user.home)) == ""
    database.close()
    assert fault in told(user)


@pytest.mark.skipif(IS_WINDOWS, reason="it has no limit on a process's files")
def test_a_full_disk_hands_nothing_over_that_cannot_be_recorded(user):
    import resource

    save(user, user.home, ENTRY)
    assert (
        run(user, payload(user.home), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
        == ""
    )
    assert ENTRY in run(user, payload(user.home))


def test_a_home_that_cannot_be_made(user):
    user.data.write_text("a file")
    assert run(user, payload(user.home)) == ""


def test_input_that_never_ends(user):
    with subprocess.Popen(
        [PROGRAM, "recall", "--hook", "codex"], stdin=subprocess.PIPE, env=user.env
    ) as hook:
        assert hook.wait(60) == 0
    assert "gave up after 6 seconds" in told(user)


@pytest.mark.parametrize(("seconds", "deadline"), [("1", 6), ("10", 10), ("600", HOOK_SECONDS - 1)])
def test_no_setting_makes_the_hook_outlast_the_agents_patience(user, seconds, deadline):
    assert settings.load(user.env | {"BACKSTORY_RECALL_TIMEOUT": seconds}).deadline == deadline


def test_a_hung_worker_is_passed_over(user):
    save(user, user.home, ENTRY)
    os.chdir(user.data)
    with closing(worker_socket.Listener(60, 60)):
        assert ENTRY in run(user, payload(user.home))


def test_twenty_first_runs_at_once(user):
    project = user.repository("acme")
    with ThreadPoolExecutor(20) as pool:
        saved = list(
            pool.map(lambda number: user.remember(f"Fact {number}", "--force", cwd=project), range(20))
        )
    assert {entry["id"] for entry in user.json("entries", cwd=project)["entries"]} == set(saved)
    assert len(user.json("projects")["projects"]) == 1


def test_the_installed_command_needs_no_environment(tmp_path):
    user = User(tmp_path / ("o'dd home 主页" if IS_WINDOWS else "o'dd $home 主页"))
    moved = {"BACKSTORY_HOME": str(user.home / "moved memory")}
    user.run("agents", "connect", "claude-code", "--yes", env=moved)
    user.remember(f"{ENTRY} (发票)", env=moved)
    hooks = json.loads((user.home / ".claude" / "settings.json").read_text())["hooks"]
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    (user.home / "moved memory" / "config.toml").write_text("worker = false")
    env = shells.bare_environment(user.env) if IS_WINDOWS else {}
    result = subprocess.run(
        command, shell=True, env=env, input=payload(user.home).encode(), capture_output=True, check=True
    )
    assert "发票" in str(json.loads(result.stdout))
    assert not user.data.exists()
