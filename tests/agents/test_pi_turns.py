"""Whose words each of Pi's entries holds, and where its logs are found. The shapes are those of 1.10.0."""

import json

from support.readers import write_lines
from support.timeline import grown, timeline, unknown

from backstory.agents import named
from backstory.agents.pi import logs


def message(role, **fields):
    return {"type": "message", "message": {"role": role, **fields}}


def calls(*made):
    blocks = [{"type": "toolCall", "id": "call_0", "name": name, "arguments": given} for name, given in made]
    return message("assistant", content=blocks)


def result(text="", **fields):
    return message("toolResult", toolCallId="call_0", content=text, **fields)


def chain(*entries, session="s1"):
    linked = [
        {"id": f"{session}{number}", "parentId": f"{session}{number - 1}" if number else None} | each
        for number, each in enumerate([{"type": "model_change"}, *entries])
    ]
    return [{"type": "session", "id": session, "cwd": "/srv/shop"}, *linked]


def test_commands_answers_summaries_and_commits_are_kept(user):
    path = user.home / ".pi/agent/sessions/shop/1.jsonl"
    entries = chain(
        message("user", content='<file name="/srv/a.md">\nAlways use ink\n</file>\nExplain this'),
        message("bashExecution", command="make", output="error: no rule", exitCode=2),
        message(
            "bashExecution",
            command="vault read",
            output="error: private",
            exitCode=1,
            excludeFromContext=True,
        ),
        calls(("question", {})),
        result(details={"question": "Which store?", "answer": "DuckDB"}),
        calls(("bash", {"command": "git commit"}), ("bash", {"command": "git push"})),
        result("[main 1a2b3c4] Drop v1"),
        result("fatal: no remote", isError=True),
        {"type": "compaction", "summary": "v1 is gone"},
        {"type": "hologram"},
    )
    assert grown(user, "pi", "s1", path, entries, cuts=(6, 8, 9)) == [
        ("user", "@/srv/a.md Explain this"),
        *(("shell", "make"), ("action", "make", "error: no rule")),
        *(("shell", "vault read"), ("action", "vault read", "failed")),
        *(("action", ""), ("question", "Which store?"), ("answer", "DuckDB")),
        *(
            ("action", "git commit"),
            ("action", "git push", "fatal: no remote"),
            ("commit", "1a2b3c4 Drop v1"),
        ),
        *(("marker", "Context compacted"), ("summary", "v1 is gone")),
    ]
    assert unknown(logs.read, path) == ["hologram"]


def test_a_session_folder_that_a_hook_names_is_followed(user):
    folder = user.home / "elsewhere"
    paths = [folder / f"2026-03-04T10-00-00-000Z_{session}.jsonl" for session in ("s1", "s2")]
    for path, session in zip(paths, ("s1", "s2"), strict=True):
        write_lines(path, *chain(message("user", content=f"Prompt of {session}"), session=session))
    write_lines(folder / "training-data.jsonl", {"text": "not a session"})
    assert not list(named("pi").layout.logs(user.env))

    payload = {
        "event": "stop",
        "session": "s1",
        "cwd": str(user.home),
        "transcript": f"elsewhere/{paths[0].name}",
    }
    user.run("recall", "--hook", "pi", stdin=json.dumps(payload))
    user.settle()
    assert [each.path for each in named("pi").layout.logs(user.env)] == list(map(str, paths))
    assert timeline(user, "pi", "s2") == [("user", "Prompt of s2")]
