"""What Codex logs besides prompts and replies."""

import json

import pytest
from support.expected import synced
from support.readers import said_in_pieces, stored, write_lines

from backstory.agents.codex.logs import read
from backstory.agents.kit.events import Said, Unknown
from backstory.store.archive import sessions


def event(kind, **fields):
    return "event_msg", {"type": kind, **fields}


def talk(*texts):
    return [event("agent_message" if n % 2 else "user_message", message=text) for n, text in enumerate(texts)]


def call(name, tool, output, **arguments):
    request = {"type": "function_call", "call_id": name, "name": tool, "arguments": json.dumps(arguments)}
    return [
        ("response_item", request),
        ("response_item", {"type": "function_call_output", "call_id": name, "output": output}),
    ]


def ran(status, output=""):
    return f"Chunk ID: 1\nWall time: 1 seconds\nProcess {status}\nOutput:\n{output}"


def log(user, *records, **meta):
    rows = [("session_meta", {"id": "s", "cwd": str(user.home), "source": "cli"} | meta), *records]
    lines = [
        {"timestamp": f"2026-03-04T10:00:{n:02}Z", "type": kind, "payload": body}
        for n, (kind, body) in enumerate(rows)
    ]
    return write_lines(user.home / ".codex/sessions/2026/03/04/rollout-s.jsonl", *lines)


def turns(user):
    return [
        (step.form or step.role, step.text)
        for step in stored(user, "codex", "s")
        if step.role != "action" or step.form
    ]


SHELL = (
    "response_item",
    {
        "type": "message",
        "role": "user",
        "content": [{"text": "<user_shell_command>\n<command>\nls\n</command>\n<result>x"}],
    },
)
SHELL_ITEM = event(
    "item_completed",
    item={"type": "CommandExecution", "id": "c", "source": "user_shell", "command": ["sh", "-c", "ls"]},
)
GOAL = event("thread_goal_updated", goal={"objective": "be quick", "createdAt": 1})
REPLY = '<send_user_message_question_reply>[{"question":"Where?","answer":"Disk"}]</send_user_message_question_reply>'


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        ([SHELL], [("shell", "ls")]),
        ([SHELL_ITEM, SHELL], [("shell", "ls")]),
        ([GOAL, GOAL], [("command", "/goal be quick")]),
        ([event("thread_goal_updated", turnId="t", goal=GOAL[1]["goal"]), GOAL], []),
        (talk("A previous agent produced the plan below to do it.\n\n# Split"), [("plan", "# Split")]),
        (talk(REPLY), [("question", "Where?"), ("answer", "Disk")]),
        (talk("<heartbeat>look</heartbeat>"), [("note", "<heartbeat>look</heartbeat>")]),
        ([("compacted", {"message": "Tea."})], [("marker", "Context compacted"), ("summary", "Tea.")]),
        (
            call("c", "exec_command", ran("exited with code 0", "[main 1a2b3c4] Round"), cmd="git commit"),
            [("commit", "1a2b3c4 Round")],
        ),
        (
            call("c", "_create_pull_request", '{"url":"https://example.com/a/b/pull/7"}'),
            [("pull_request", "https://example.com/a/b/pull/7")],
        ),
    ],
)
def test_a_record_is_read_as_what_it_is(user, records, expected):
    log(user, *talk("Hello", "Hi"), *records)
    assert turns(user)[2:] == expected


def test_other_turns_do_not_shift_the_keys_of_messages(user):
    path = log(user, SHELL, GOAL, ("compacted", {"message": "Tea."}), *talk("Hello", "Hi"))
    keys = [each.key for each in read(str(path), None) if isinstance(each, Said) and not each.form]
    assert keys == ["s//1", "s//2", "s//3"]


def test_answers_follow_their_questions_wherever_the_reading_pauses(user):
    questions = [{"id": "a", "question": "Where?"}, {"id": "b", "question": "Password?", "isSecret": True}]
    answers = {"a": {"answers": ["Disk", "user_note: not /tmp"]}, "b": {"answers": ["swordfish"]}}
    path = log(user, *call("c1", "request_user_input", json.dumps({"answers": answers}), questions=questions))
    data = path.read_bytes()
    for cuts in ([], [data.index(b"function_call_output")]):
        said = [(each.form, each.text) for each in said_in_pieces(read, path, data, cuts) if each.form]
        assert said == [("question", "Where?"), ("answer", "Disk\nnot /tmp"), ("question", "Password?")]


def test_a_failure_is_marked_on_its_command_however_it_is_told(user):
    log(
        user,
        *talk("Go"),
        *(
            each
            for n in "123"
            for each in call(n, "exec_command", ran(f"running with session ID {n}"), cmd=f"slow {n}")
        ),
        *call("4", "write_stdin", ran("exited with code 2", "error: one"), session_id=1),
        *call("5", "write_stdin", ran("exited with code 0", "Process exited with code 1"), session_id=2),
        event("exec_command_end", call_id="3", exit_code=1, aggregated_output="error: three"),
        *call(
            "6",
            "exec_command",
            f"Command: {'x' * 2000}\n" + ran("exited with code 1", "error: long"),
            cmd="long",
        ),
        *call("6", "exec_command", "exec command rejected by user", cmd="same id"),
        *call("7", "ask", "no", query="tool"),
        event("mcp_tool_call_end", call_id="7", result={"Err": "error: down"}),
    )
    assert {step.text: step.failure for step in stored(user, "codex", "s") if step.failure} == {
        "slow 1": "error: one",
        "slow 3": "error: three",
        "long": "error: long",
        "same id": "Refused by the user",
        "tool": "error: down",
    }


def test_what_was_imported_is_left_out_with_its_title(user):
    imported = [event("task_started", turn_id="external-import-turn-1"), *talk("Old", "Older")]
    log(
        user,
        *imported,
        event("task_started", turn_id="019"),
        *talk("Add a trivet column"),
        ("compacted", {"message": "Old"}),
    )
    write_lines(
        user.home / ".codex/external_agent_session_imports.json", {"records": [{"imported_thread_id": "s"}]}
    )
    write_lines(user.home / ".codex/session_index.jsonl", {"id": "s", "thread_name": "Old"})
    assert turns(user) == [("user", "Add a trivet column"), ("marker", "Context compacted")]
    assert user.json("show", "s")["title"] == "Add a trivet column"


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ({"source": {"subagent": "review"}, "parent_thread_id": "p"}, ("subagent", "p")),
        ({"source": "exec", "originator": "codex_sdk_ts"}, ("interactive", None)),
        ({"source": "exec", "originator": "codex_exec"}, ("headless", None)),
    ],
)
def test_a_session_has_its_kind_and_parent(user, meta, expected):
    log(user, *talk("Go", "Done", "Again", "Done"), **meta)
    with synced(user) as store:
        session = sessions.get(store, "codex", "s")
        assert (session.kind, session.parent) == expected


def test_only_types_that_are_not_known_are_reported(user):
    path = log(
        user,
        event("token_count"),
        event("weather"),
        ("hologram", {}),
        event("item_completed", item={"type": "Song"}),
    )
    found = [each.type for each in read(str(path), None) if isinstance(each, Unknown)]
    assert found == ["event_msg/weather", "hologram", "item_completed/Song"]
