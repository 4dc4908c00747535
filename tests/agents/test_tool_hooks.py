"""Each agent's tool hooks, in the terms that all share, and what connecting again changes."""

import json

import pytest
from support.user import SAMPLES

from backstory.agents.codex import trust
from backstory.app.hooks import answering

CLAUDE = {"session_id": "s", "cwd": "/shop", "tool_name": "Bash", "tool_input": {"command": "make"}}
COPILOT = {"sessionId": "s", "cwd": "/shop", "toolName": "bash", "toolArgs": '{"command": "make"}'}
GEMINI = CLAUDE | {"hook_event_name": "AfterTool", "tool_name": "run_shell_command"}
CURSOR = {"hook_event_name": "postToolUse", "conversation_id": "s", "workspace_roots": ["/shop"]}
NEUTRAL = {"session": "s", "cwd": "/shop", "tool": "bash", "input": {"command": "make"}}
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Add File: /b.py\n*** End Patch"


def parse(agent, payload):
    return answering.parse(agent, json.dumps(payload).encode(), {}).event


@pytest.mark.parametrize(
    ("agent", "payload", "kind"),
    [
        ("claude-code", CLAUDE | {"hook_event_name": "PreToolUse"}, "before_tool"),
        (
            "claude-code",
            CLAUDE | {"hook_event_name": "PostToolUseFailure", "error": "No rule"},
            "tool_failed",
        ),
        (
            "gemini",
            GEMINI | {"tool_response": {"llmContent": "Output: No rule\nExit Code: 2"}},
            "tool_failed",
        ),
        ("gemini", GEMINI | {"tool_response": {"llmContent": "Output: Built"}}, "after_tool"),
        ("copilot", COPILOT, "before_tool"),
        (
            "copilot",
            COPILOT | {"toolResult": {"textResultForLlm": "No rule\n<exited with exit code 2>"}},
            "tool_failed",
        ),
        (
            "copilot",
            COPILOT | {"toolResult": {"textResultForLlm": "<exited with exit code 0>"}},
            "after_tool",
        ),
        ("cursor", CURSOR | {"tool_name": "Shell", "tool_input": {"command": "make"}}, "after_tool"),
        ("pi", NEUTRAL | {"event": "tool_failed", "error": "No rule"}, "tool_failed"),
    ],
)
def test_a_command_and_its_failure(agent, payload, kind):
    event = parse(agent, payload)
    assert (event.kind, event.call.command, event.call.directory) == (kind, "make", "/shop")
    assert event.call.failed == event.call.error.startswith("No rule") == (kind == "tool_failed")


def test_codex_tells_of_a_failure_only_in_its_log_and_of_files_in_a_patch(tmp_path):
    items = [
        (log, item)
        for log in (SAMPLES / "codex").rglob("rollout-*.jsonl")
        for line in log.read_text().splitlines()
        if '"CommandExecution"' in line and (item := json.loads(line)["payload"].get("item"))
    ]
    (log, item), failing = items[0], tmp_path / "failing.jsonl"
    failing.write_text(log.read_text().replace('"exit_code":0', '"exit_code":2'))
    for path, call, failed in (
        (log, item["id"], False),
        (failing, item["id"], True),
        (failing, "other", False),
    ):
        after = {"hook_event_name": "PostToolUse", "transcript_path": str(path), "tool_use_id": call}
        assert parse("codex", CLAUDE | after).call.failed == failed
    call = parse("codex", CLAUDE | {"hook_event_name": "PreToolUse", "tool_input": {"command": PATCH}}).call
    assert (call.command, call.paths) == ("", ("/shop/a.py", "/b.py"))


@pytest.mark.parametrize("arguments", [None, 7, [], {}, {"command": None, "file_path": 3}, {"pattern": "x"}])
def test_a_call_without_a_command_or_a_path_sets_nothing_off(arguments):
    assert (
        parse("claude-code", CLAUDE | {"hook_event_name": "PreToolUse", "tool_input": arguments}).kind
        == "other"
    )


def test_who_connected_with_the_first_release_is_told_once_and_keeps_codexs_trust(user, first_release):
    (user.home / ".codex").mkdir()
    type(user)(user.home, first_release).run("agents", "connect", "codex", "claude-code", "--yes")
    path = user.home / ".codex" / "hooks.json"
    trusted = set(trust.wanted(str(path), json.loads(path.read_text())))
    told = [
        "agents connect claude-code" in user.hook("SessionStart", user.home, session=each) for each in "ab"
    ]
    assert told == [True, False]
    user.run("agents", "connect", "codex", "--yes")
    assert trusted < set(trust.wanted(str(path), json.loads(path.read_text())))
    assert (user.data / "codex.told").exists()
    user.settle()
