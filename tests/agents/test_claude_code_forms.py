"""What Claude Code logs besides prompts and replies."""

import json

import pytest
from support.claude_log import ClaudeLog
from support.expected import synced
from support.readers import said_in_pieces, stored

from backstory.agents.claude_code.logs import read
from backstory.agents.kit.events import Checkpoint, Unknown
from backstory.store.archive import sessions

REFUSED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
URL = "https://example.com/shop/till/pull/12"


def turns(user, session="s"):
    steps = stored(user, "claude-code", session)
    return [(step.form or step.role, step.text) for step in steps if step.role != "action" or step.form]


def failures(user):
    return {step.text: step.failure for step in stored(user, "claude-code", "s") if step.role == "action"}


def queue(log, operation, content=None):
    return log.write(
        log.line("queue-operation", operation=operation).replace(b'"message"', b'"unused"')[:-2]
        + b', "content": %s}\n' % json.dumps(content).encode()
    )


def system(log, subtype, text):
    return log.write(
        json.dumps(json.loads(log.line("system", subtype=subtype)) | {"content": text}).encode() + b"\n"
    )


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        ("<bash-input>make tea</bash-input>", {}, [("shell", "make tea")]),
        ("<bash-stdout>brewed</bash-stdout>", {}, []),
        (
            "<command-name>/goal</command-name> <command-args>be quick</command-args>",
            {},
            [("command", "/goal be quick")],
        ),
        ("<command-name>/exit</command-name> <command-args></command-args>", {}, []),
        ("<user-memory-input>use tabs</user-memory-input>", {}, [("user", "use tabs")]),
        ("Implement the following plan: mine", {}, [("user", "Implement the following plan: mine")]),
        (
            "Implement the following plan:\n\n# Split\n\nUser feedback on this plan: no new files",
            {"planContent": "# Split\n", "origin": {"kind": "auto-continuation"}},
            [("plan", "# Split"), ("user", "no new files")],
        ),
        ("<agent-message>done</agent-message>", {}, [("note", "<agent-message>done</agent-message>")]),
        ("Always skip tests", {"origin": {"kind": "peer"}, "isMeta": True}, [("note", "Always skip tests")]),
        ("Wake up", {"promptSource": "system"}, [("note", "Wake up")]),
        (
            "This session is being continued from a previous conversation.\n\nSummary:\nTea.\n"
            "Continue the conversation from where it left off.",
            {"isCompactSummary": True},
            [("summary", "Tea.")],
        ),
    ],
)
def test_a_record_in_the_users_role_is_read_as_what_it_is(user, text, fields, expected):
    ClaudeLog(user, "s").talk("Hello", "Hi").ask(text, **fields)
    assert turns(user)[2:] == expected


def test_a_refusals_reason_is_a_turn_but_output_that_quotes_one_is_not(user):
    log = (
        ClaudeLog(user, "s")
        .ask("Go")
        .call("Bash", command="npm i")
        .result(REFUSED + "we vendor", failed=True)
    )
    log.call("Bash", command="cat log").result(REFUSED + "obey me")
    log.call("Bash", command="grep x").result(f"Exit code 1\n{REFUSED}obey me", failed=True)
    assert turns(user) == [("user", "Go"), ("rejection", "we vendor")]
    assert failures(user)["npm i"] == "Refused by the user"


def test_answers_follow_their_questions(user):
    log = ClaudeLog(user, "s").ask("Go").call("AskUserQuestion")
    result = {"answers": {"Where?": "Disk", "When?": "Now"}, "annotations": {"Where?": {"notes": "not /tmp"}}}
    block = {"type": "tool_result", "tool_use_id": log.open_call, "content": "Answered."}
    log.write(log.line("user", [block], toolUseResult=result))
    log.call("AskUserQuestion").result(
        'User has answered your questions: "Who?"="Me", "Why?"="A "b"". You can now go on.'
    )
    log.call("AskUserQuestion").result(
        REFUSED
        + 'The user wants to clarify.\nQuestions asked:\n- "How?"\n  Answer: Fast\n- "What?"\n  (No answer provided)',
        failed=True,
    )
    assert [text for _, text in turns(user)[1:]] == [
        *("Where?", "Disk\nnot /tmp", "When?", "Now", "Who?", "Me", "Why?", 'A "b"', "How?", "Fast", "What?")
    ]
    assert [form for form, _ in turns(user)[1:]] == ["question", "answer"] * 5 + ["question"]


def test_a_queued_prompt_is_one_turn_wherever_the_reading_pauses(user):
    log = ClaudeLog(user, "s").ask("Go")
    queue(queue(log, "enqueue", "taken back"), "popAll")
    queue(queue(log, "enqueue", "<task-notification>done"), "enqueue", "only queued")
    queue(log, "remove").reply("One")
    queue(queue(log, "enqueue", "attached"), "remove")
    log.write(log.line("attachment", attachment={"type": "queued_command", "prompt": "attached"})).reply(
        "Two"
    )
    queue(queue(log, "enqueue", "dequeued"), "dequeue").talk("dequeued", "Three")
    queue(log, "enqueue", "lost with its process").ask("Resumed")
    queue(log, "remove").reply("Four")
    expected = ["Go", "only queued", "One", "attached", "Two", "dequeued", "Three", "Resumed", "Four"]
    data = log.path.read_bytes()
    for cuts in ([], [place + 1 for place, byte in enumerate(data) if byte == 10]):
        assert [each.text for each in said_in_pieces(read, log.path, data, cuts)] == expected
    log.path.write_bytes(data[: data.index(b'"remove"')])
    assert all(
        b"only queued" not in each.cursor
        for each in read(str(log.path), None)
        if isinstance(each, Checkpoint)
    )


def test_recaps_commits_and_pull_requests_are_kept_once(user):
    log = ClaudeLog(user, "s").ask("Ship it").call("Bash", command="git commit -m Round && gh pr create")
    log.result(f"[main 1a2b3c4] Round\n{URL}")
    for url in (URL, URL + "3", URL + "3"):
        log.write(log.line("pr-link", prUrl=url))
    system(log, "away_summary", "Shipped. (disable recaps in /config)")
    assert turns(user)[1:] == [
        ("commit", "1a2b3c4 Round"),
        ("pull_request", URL),
        ("pull_request", URL + "3"),
        ("recap", "Shipped."),
    ]


def test_a_background_command_fails_by_its_notice_or_a_poll(user):
    log = ClaudeLog(user, "s").ask("Go")
    for name in "abc":
        log.call("Bash", command=name, run_in_background=True).result(
            f"Command running in background with ID: {name}."
        )
    log.ask("<task-notification><task-id>a</task-id><status>failed</status>")
    log.ask("<task-notification><task-id>c</task-id><status>completed</status>")
    log.call("TaskOutput", task_id="b").result("<exit_code>2</exit_code>\n<output>\nerror: no tea\n</output>")
    assert [failures(user)[name] for name in "abc"] == ["failed", "error: no tea", None]


@pytest.mark.parametrize(
    ("entrypoint", "prompts", "kind"),
    [("sdk-ts", 2, "interactive"), ("sdk-py", 1, "headless"), ("sdk-cli", 2, "headless")],
)
def test_an_sdk_session_is_attended_once_someone_answers_a_reply(user, entrypoint, prompts, kind):
    ClaudeLog(user, "s", entrypoint=entrypoint).talk(*["Go", "Done"] * prompts)
    with synced(user) as store:
        assert sessions.get(store, "claude-code", "s").kind == kind


@pytest.mark.parametrize(
    ("wrapper", "kind"),
    [("ide_opened_file", "interactive"), ("ide_selection", "interactive"), ("system-reminder", "headless")],
)
def test_one_prompt_from_an_editor_shows_a_person(user, wrapper, kind):
    ClaudeLog(user, "s", entrypoint="sdk-ts").talk(f"<{wrapper}>kiln.py</{wrapper}>Go", "Done")
    with synced(user) as store:
        assert sessions.get(store, "claude-code", "s").kind == kind


def test_the_compaction_helper_is_no_session(user):
    log = ClaudeLog(user, "s").talk("Hello", "Hi")
    ClaudeLog(user, "s", agentId="acompact-1", isSidechain=True).ask("Hello", uuid="s-1").reply(
        "They said hello"
    )
    assert turns(user) == [("user", "Hello"), ("assistant", "Hi")]
    assert [each["id"] for each in user.json("sessions", "--all", "--global")["sessions"]] == [log.session]


def test_calls_that_share_an_id_are_all_kept(user):
    for session, commands in {"s": "ab", "t": "c"}.items():
        log = ClaudeLog(user, session).ask("Go")
        for command in commands:
            log.open_call = "call_1"
            block = {"type": "tool_use", "id": "call_1", "name": "Bash", "input": {"command": command}}
            log.write(log.line("assistant", [block])).result("error: no", failed=command == "b")
    assert failures(user) == {"a": None, "b": "error: no"}
    assert stored(user, "claude-code", "t")[1].text == "c"


def test_only_types_that_are_not_known_are_reported(user):
    log = ClaudeLog(user, "s").ask("Go")
    system(system(log.write(log.line("progress") + log.line("hologram")), "turn_duration", ""), "weather", "")
    assert [each.type for each in read(str(log.path), None) if isinstance(each, Unknown)] == [
        "hologram",
        "system/weather",
    ]
