"""Contract tests: the logs here are invented, in the shapes that public transcripts and other readers show."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.expected import synced
from support.readers import write_lines
from support.timeline import grown, timeline, unknown

from backstory.agents.antigravity import FULL, SHORT, logs
from backstory.store.archive import sessions

ROOT = ".gemini/antigravity-cli"
TIMES = "Created At: 2026-08-17T08:51:30Z\nCompleted At: 2026-08-17T08:51:31Z\n\n\t\t\t\t"
PROMPT = "<USER_REQUEST>\nWhy is it slow?\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nThe time\n</ADDITIONAL_METADATA>"


def step(index, kind, content="", source="MODEL", **fields):
    return {
        "step_index": index,
        "source": source,
        "type": kind,
        "created_at": "2026-08-17T08:51:30Z",
        "content": content,
        **fields,
    }


def path_of(user, session, name=FULL):
    return user.home / ROOT / "brain" / session / ".system_generated/logs" / name


@pytest.mark.parametrize("name", [FULL, SHORT])
def test_dialogue_actions_and_outcomes_are_read(user, name):
    def run(command):
        return {
            "name": "run_command",
            "args": {"CommandLine": json.dumps(command) if name == SHORT else command},
        }

    ended = '[Message] content=Task id "c1/task-5" finished with result:\n\nThe command exited with code 2.\nOutput:\n'
    records = [
        step(0, "USER_INPUT", PROMPT, "USER_EXPLICIT"),
        step(
            1,
            "CHECKPOINT",
            "{{ CHECKPOINT 0 }}\n**The earlier parts have been truncated**\nRoutine",
            "SYSTEM",
        ),
        step(
            2,
            "PLANNER_RESPONSE",
            "Looking.",
            thinking="Hm",
            tool_calls=list(map(run, ["make a", "git commit", "make b"])),
        ),
        step(3, "RUN_COMMAND", TIMES + "The command failed with exit code: 1\n\tOutput:\n\terror: no a"),
        step(
            4, "GENERIC", TIMES + "The command completed successfully.\n\tOutput:\n\t[main 1a2b3c4] Drop v1"
        ),
        step(
            5, "GENERIC", "Tool is running as a background task with task id: c1/task-5\nTask Description: b"
        ),
        step(6, "SYSTEM_MESSAGE", f"<SYSTEM_MESSAGE>\n{ended}error: no b\n</SYSTEM_MESSAGE>", "SYSTEM"),
        step(
            7,
            "CHECKPOINT",
            "{{ CHECKPOINT 1 }}\n**The earlier parts have been truncated**\nv1 is gone",
            "SYSTEM",
        ),
        step(8, "HOLOGRAM", source="SYSTEM"),
    ]
    assert grown(user, "antigravity", "c1", path_of(user, "c1", name), records, cuts=(3, 6)) == [
        *(("user", "Why is it slow?"), ("assistant", "Looking.")),
        *(("action", "make a", "error: no a"), ("action", "git commit"), ("action", "make b", "error: no b")),
        *(("commit", "1a2b3c4 Drop v1"), ("marker", "Context compacted"), ("summary", "v1 is gone")),
    ]
    assert unknown(logs.read, path_of(user, "c1", name)) == ["HOLOGRAM"]


def test_a_conversation_has_its_directory_title_and_parent_and_one_copy_of_each_turn(user):
    for session in ("c1", "c2"):
        for name in (SHORT, FULL):
            write_lines(path_of(user, session, name), step(0, "USER_INPUT", name, "USER_EXPLICIT"))
    write_lines(
        user.home / ROOT / "history.jsonl",
        {"workspace": "/x"},
        {"workspace": "/srv/shop", "conversationId": "c1"},
    )
    with closing(sqlite3.connect(user.home / ROOT / "conversation_summaries.db")) as db:
        db.executescript(
            """CREATE TABLE conversation_summaries (conversation_id, title, workspace_uris, parent_conversation_id);
               INSERT INTO conversation_summaries VALUES ('c2', 'Count', '["file:///srv/my%20shop"]', 'c1')"""
        )
    assert timeline(user, "antigravity", "c1") == [("user", FULL)]
    with synced(user) as store:
        first, second = (sessions.get(store, "antigravity", each) for each in ("c1", "c2"))
    assert (first.cwd, first.kind) == ("/srv/shop", "interactive")
    assert (second.cwd, second.kind, second.parent, second.title) == (
        "/srv/my shop",
        "subagent",
        "c1",
        "Count",
    )


def test_connecting_adds_the_server_and_the_skill_and_disconnecting_removes_them(user):
    config = user.home / ".gemini/config"
    user.run("agents", "connect", "antigravity", "--yes")
    server = json.loads((config / "mcp_config.json").read_text())["mcpServers"]["backstory"]
    assert server["args"] == ["mcp", "--agent", "antigravity"]
    assert (config / "skills/backstory/SKILL.md").exists()
    user.run("agents", "disconnect", "antigravity", "--yes")
    assert not config.exists()
