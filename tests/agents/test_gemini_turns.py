"""Whose words each of Gemini's messages holds. The shapes are those of its source at 0.72.0."""

import json

from support.readers import write_lines
from support.timeline import disowned, timeline, unknown

from backstory.agents.gemini import logs


def said(key, text, **fields):
    return {"id": key, "type": "user", "content": [{"text": text}], **fields}


def called(key, name, arguments, output):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "call_0", "name": name, "args": arguments, "status": "success", "result": result}
    return {"id": key, "type": "gemini", "content": "", "toolCalls": [call]}


def log(user, *records):
    return write_lines(user.home / ".gemini/tmp/shop/chats/session-1.jsonl", {"sessionId": "s1"}, *records)


def test_answers_rejections_hints_and_commands_are_the_users(user):
    asked = {"questions": [{"question": "Which store?"}, {"question": "Which port?"}]}
    ran = "I ran the following shell command:\n```sh\necho \\`date\\` >/x\n```\n\nThis produced the following result:\n"
    log(
        user,
        called("m1", "ask_user", asked, '{"answers":{"1":"8443, behind the proxy"}}'),
        called(
            "m2", "exit_plan_mode", {}, "Plan rejected. User feedback: Keep v1\n\nThe plan is stored at: /p"
        ),
        said("m3", "User steering update:\n<user_input>\nskip the docs\n</user_input>\nInternal instruction"),
        said("m4", ran + "```\nCommand exited with code 1.\n/x: Permission denied\n```"),
        said("m5", "You are a release manager. Target: 2.1", displayContent=[{"text": "/release 2.1"}]),
    )
    typed = [
        {"sessionId": "s1", "message": text, "timestamp": "2100-01-01T00:00:00Z"}
        for text in ("/quit", "/memory add Use uv")
    ]
    (user.home / ".gemini/tmp/shop/logs.json").write_text(json.dumps(typed))
    found = timeline(user, "gemini", "s1")
    assert [each for each in found if each[0] != "action"] == [
        ("question", "Which port?"),
        ("answer", "8443, behind the proxy"),
        ("rejection", "Keep v1"),
        ("user", "skip the docs"),
        ("shell", "echo `date` >/x"),
        ("user", "/release 2.1"),
        ("command", "/memory add Use uv"),
    ]
    assert ("action", "echo `date` >/x", "/x: Permission denied") in found


def test_what_gemini_writes_in_the_users_name_is_disowned(user):
    path = log(
        user,
        said("m1", "Tidy the routes"),
        said("m2", "Please continue.", displayContent=[{"text": "Tidy the routes"}]),
        said("m3", "System: Potential loop detected. Details", displayContent=[{"text": "Tidy the routes"}]),
        said("m4", "User has manually exited Plan Mode. Switching to Default mode."),
        {"id": "m5", "type": "user", "content": [{"functionResponse": {"name": "read"}}, {"text": "A file"}]},
        said("m6", "Please continue."),
        {"id": "m7", "type": "hologram"},
        {"$merge": {}},
        {"$patch": {}},
    )
    assert timeline(user, "gemini", "s1") == [("user", "Tidy the routes"), ("user", "Please continue.")]
    assert disowned(logs.read, path) == ["m2", "m3", "m4", "m5"]
    assert unknown(logs.read, path) == ["hologram", "operation"]


def test_commits_and_calls_that_share_an_id_are_kept(user):
    both = called(
        "m1", "run_shell_command", {"command": "git commit -am x"}, "Output: [main 1a2b3c4] Drop v1"
    )
    both["toolCalls"] += called("", "run_shell_command", {"command": "make"}, "Output: ok")["toolCalls"]
    log(user, both)
    assert timeline(user, "gemini", "s1") == [
        ("action", "git commit -am x"),
        ("commit", "1a2b3c4 Drop v1"),
        ("action", "make"),
    ]


def test_the_real_programs_summaries_are_kept(user):
    user.add_sample("gemini")
    summary = ("summary", "Summary: the API keeps v1 routes until all clients use v2.")
    for session in ("a580a22e-e94f-40d1-a56b-12005f53eada", "7889bf44-17b9-4b1b-b066-0e31dd6f0426"):
        assert timeline(user, "gemini", session).count(summary) == 1
