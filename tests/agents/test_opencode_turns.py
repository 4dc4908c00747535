"""Whose words the messages of OpenCode and ZCode hold, and how their calls end. The shapes are their source's."""

import itertools
import json
import sqlite3
from contextlib import closing

import pytest
from support.opencode_store import Store, text, tool
from support.timeline import timeline, unknown

from backstory.agents.opencode import logs

DATABASES = {"opencode": ".local/share/opencode/opencode.db", "zcode": ".zcode/cli/db/db.sqlite"}
QUESTIONS = {"questions": [{"question": "Which store?"}, {"question": "Which port?"}]}


@pytest.fixture
def store(user, agent):
    with closing(Store(user.home / DATABASES[agent])) as made:
        made.session("s1")
        yield made


def turns(user, agent):
    return [each for each in timeline(user, agent, "s1") if each[0] != "action"]


@pytest.mark.parametrize("agent", ["opencode"])
def test_the_users_words_in_version_1(user, store, agent):
    error = (
        "The user rejected permission to use this specific tool call with the following feedback: We vendor"
    )
    store.message("s1", "assistant", tool("bash", {"command": "npm i"}, status="error", error=error))
    store.message(
        "s1",
        "assistant",
        tool("question", QUESTIONS, status="completed", metadata={"answers": [[], ["80", "443"]]}),
    )
    review = "You are a code reviewer. Your job.\n\n---\n\nInput: the login branch\n\n---\n\n## Determining"
    store.message(
        "s1", "user", {"type": "subtask", "command": "review", "prompt": review}, {"type": "hologram"}
    )
    store.message("s1", "user", text("The following tool was executed by the user", synthetic=True))
    store.message("s1", "assistant", tool("bash", {"command": "git commit"}, output="[main 1a2b3c4] Drop v1"))
    before = turns(user, agent)
    store.message("s1", "user", {"type": "compaction"})
    store.message("s1", "assistant", text("v1 is gone"), summary=True)
    assert before == [
        *(("rejection", "We vendor"), ("question", "Which port?"), ("answer", "80, 443")),
        *(("command", "/review the login branch"), ("shell", "git commit"), ("commit", "1a2b3c4 Drop v1")),
    ]
    assert turns(user, agent) == [*before, ("marker", "Context compacted"), ("summary", "v1 is gone")]
    assert unknown(logs.read, store.path) == ["part/hologram"]


@pytest.fixture
def add(user):
    """Adds a row to session s1 in a database of 2.x, whose directory is now the repository "shop"."""
    path = user.home / DATABASES["opencode"]
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("CREATE TABLE session_v2 (id, directory, time_created, time_updated)")
        db.execute("CREATE TABLE session_message (id, session_id, type, time_created, data)")
        db.execute("INSERT INTO session_v2 VALUES ('s1', ?, 0, 0)", (str(user.repository("shop")),))
        numbers = itertools.count(1)

        def row(kind, **data):
            number = next(numbers)
            values = (f"m{number}", kind, number, json.dumps(data))
            db.execute("INSERT INTO session_message VALUES (?, 's1', ?, ?, ?)", values)

        yield row


def test_a_session_that_moved_is_found_from_each_repository(user, add):
    old = user.repository("kiln")
    new = old.with_name("shop")
    add("user", text="Is the bisque schedule current?")
    add("location-switched", location={"directory": str(new)}, previous={"location": {"directory": str(old)}})
    add("user", text="Why is the tenmoku price wrong?")
    user.run("sync")
    assert "price wrong" in user.run("search", "tenmoku", cwd=new).stdout
    assert "schedule current" in user.run("search", "bisque", cwd=old).stdout


def test_the_users_words_and_late_failures_in_version_2(user, add):
    def shell(command, **state):
        return {
            "type": "tool",
            "id": command,
            "name": "shell",
            "state": {"input": {"command": command}, **state},
        }

    def refused(command, message):
        return shell(command, status="error", error={"type": "permission.rejected", "message": message})

    add(
        "assistant",
        content=[shell("make", status="completed", metadata={"shellID": "sh_1", "status": "running"})],
    )
    add("assistant", content=[refused("npm i", "We vendor"), refused("yarn", "We vendor")])
    add("assistant", content=[refused("rm", "Permission denied: shell")])
    add(
        "assistant",
        content=[refused("mv", "This non-interactive run cannot ask the user for permission")],
    )
    add("shell", command="ls /x", exit=2, output={"output": "ls: no such file"})
    timeline(user, "opencode", "s1")
    add(
        "synthetic",
        text='<shell id="sh_1" command="make">\nerror: no rule\n</shell>',
        metadata={"shellID": "sh_1", "exit": 2},
    )
    add("hologram")
    found = timeline(user, "opencode", "s1")
    assert turns(user, "opencode") == [("rejection", "We vendor"), ("shell", "ls /x")]
    assert (found[0], found[-1]) == (
        ("action", "make", "error: no rule"),
        ("action", "ls /x", "ls: no such file"),
    )
    assert unknown(logs.read, user.home / DATABASES["opencode"]) == ["message/hologram"]


@pytest.mark.parametrize("agent", ["zcode"])
def test_the_users_words_and_failures_in_zcode(user, store, agent):
    def call(name, arguments, **state):
        store.message("s1", "assistant", tool(name, arguments, **({"status": "completed"} | state)))

    no = "The user doesn't want to proceed with this tool use. STOP. To tell you how to proceed, the user said:\n"
    call("Bash", {"command": "make a"}, output="Exit code 2\nerror: no rule")
    call(
        "Bash",
        {"command": "make b"},
        output="Command running in background with ID: b7. You will be notified.",
    )
    call("Bash", {"command": "npm i"}, status="error", error=no + "We vendor")
    call("AskUserQuestion", QUESTIONS, output='User has answered your questions: "Which store?"="DuckDB".')
    call("ExitPlanMode", {"plan": "Rewrite it"})
    timeline(user, agent, "s1")
    notice = (
        "<task-notification>\n<task-id>b7</task-id>\n<status>failed</status>\n<summary>b failed</summary>"
    )
    store.message("s1", "user", text(notice), synthetic=True)
    store.message(
        "s1", "user", text("/goal pass"), semantics={"origin": "real_user", "kind": "slash_command"}
    )
    store.message("s1", "user", text("v1 is gone"), semantics={"origin": "system", "kind": "compact_summary"})
    assert timeline(user, agent, "s1")[:2] == [
        ("action", "make a", "error: no rule"),
        ("action", "make b", "b failed"),
    ]
    assert turns(user, agent) == [
        *(
            ("rejection", "We vendor"),
            ("question", "Which store?"),
            ("answer", "DuckDB"),
            ("plan", "Rewrite it"),
        ),
        *(("command", "/goal pass"), ("marker", "Context compacted"), ("summary", "v1 is gone")),
    ]
