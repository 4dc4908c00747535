"""Whose words each of Grok's updates holds, and how its calls end. The shapes are those of its source."""

import json

from support.readers import write_lines
from support.timeline import grown, timeline, unknown

from backstory.agents.grok import logs
from backstory.agents.kit.events import Did, Said

FOLDER = ".grok/sessions/%2Fsrv%2Fshop/s1"
ASKED = {"questions": [{"question": "Which store?"}]}
ANSWERED = 'User has answered your questions: "Which store?"="Other" user notes: DuckDB'
SUMMARY = {
    "type": "user",
    "synthetic_reason": "compaction_meta",
    "content": "This session is being continued from a previous conversation.\n\nv1 is gone",
}


def update(kind, **fields):
    return {"timestamp": 1790000000, "params": {"update": {"sessionUpdate": kind, **fields}}}


def prompt(text, block=None, **flags):
    return update("user_message_chunk", content={"text": text, "_meta": block}, _meta=flags)


def call(tool, arguments, text="", status="completed", **output):
    shown = [{"content": {"text": text}}] if text else []
    return (
        update("tool_call", toolCallId="call_0", title=tool, rawInput=arguments),
        update("tool_call_update", toolCallId="call_0", status=status, content=shown, rawOutput=output),
    )


def test_the_users_words_and_the_agents_accounts_are_kept_and_rewound(user):
    path = user.home / FOLDER / "updates.jsonl"
    write_lines(path.parent / "compaction_checkpoints/c1.json", {"compacted_history": [SUMMARY]})
    first = [
        prompt("Speed it up", promptIndex=0),
        *call("bash", {"command": "npm i"}, "The user elected to avoid running the bash tool.", "failed"),
        prompt("We vendor"),
        *call("ask_user_question", ASKED, UserAnswered={"message": ANSWERED}),
    ]
    second = [
        prompt("Go on", promptIndex=1),
        *call("exit_plan_mode", {}, "The user wants to revise the plan. The user said:\nKeep v1"),
        prompt("! git commit", {"bash_command": "git commit"}),
        *call(
            "bash",
            {"command": "git commit"},
            exit_code=0,
            output_for_prompt="exit: 0\n[main 1a2b3c4] Drop v1",
        ),
        update("session_recap", summary="Next, the docs"),
        update("compaction_checkpoint", checkpoint_id="c1"),
        update("hologram"),
    ]

    def turns(records, cuts=()):
        return [each for each in grown(user, "grok", "s1", path, records, cuts) if each[0] != "action"]

    kept = [
        ("user", "Speed it up"),
        ("rejection", "We vendor"),
        ("question", "Which store?"),
        ("answer", "DuckDB"),
    ]
    assert turns(first + second, cuts=(3, 5)) == [
        *(
            *kept,
            ("user", "Go on"),
            ("rejection", "Keep v1"),
            ("shell", "git commit"),
            ("commit", "1a2b3c4 Drop v1"),
        ),
        *(("recap", "Next, the docs"), ("marker", "Context compacted"), ("summary", "v1 is gone")),
    ]
    assert unknown(logs.read, path) == ["hologram"]
    assert turns([*first, *second, update("rewind_marker", target_prompt_index=1)]) == kept


def test_a_background_command_fails_unless_it_was_killed(user):
    def task(name, **ended):
        return (
            *call("bash", {"command": f"make {name}"}),
            update("task_backgrounded", tool_call_id="call_0", task_id=name),
            update("task_completed", task_snapshot={"task_id": name, "output": "error: no rule", **ended}),
        )

    records = [*task("a", exit_code=2), *task("b", exit_code=137, explicitly_killed=True)]
    assert grown(user, "grok", "s1", user.home / FOLDER / "updates.jsonl", records, cuts=(2, 3)) == [
        ("action", "make a", "error: no rule"),
        ("action", "make b"),
    ]


def test_a_recap_does_not_shift_the_keys_of_lines_without_ids(user):
    path = write_lines(
        user.home / FOLDER / "updates.jsonl", update("session_recap", summary="So far"), prompt("Go")
    )
    assert [each.key for each in logs.read(str(path), None) if isinstance(each, Said)][
        -1
    ] == "s1/1@1790000000000"


def test_the_context_file_gives_the_same_and_keeps_its_numbering(user):
    def used(name, arguments, result):
        made = {"id": "call_0", "name": name, "arguments": json.dumps(arguments)}
        return {"type": "assistant", "tool_calls": [made]}, {
            "type": "tool_result",
            "tool_call_id": "call_0",
            "content": result,
        }

    path = write_lines(
        user.home / FOLDER / "chat_history.jsonl",
        SUMMARY,
        *used("ask_user_question", ASKED, ANSWERED),
        *used("bash", {"command": "make"}, "exit: 2\nerror: no rule"),
        {"type": "user", "content": "I executed a terminal command: `ls`\n\nOutput:\n```\nnotes\n```"},
    )
    assert timeline(user, "grok", "s1")[1:] == [
        *(("summary", "v1 is gone"), ("action", ""), ("question", "Which store?"), ("answer", "DuckDB")),
        *(("action", "make", "error: no rule"), ("shell", "ls")),
    ]
    keys = {each.text: each.key for each in logs.read(str(path), None) if isinstance(each, Said | Did)}
    assert (keys["make"], keys["ls"]) == ("s1/history/1/5", "s1/history/1/6")
