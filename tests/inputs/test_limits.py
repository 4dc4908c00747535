"""What is past a limit of docs/limits.md is refused, skipped or cut, with a reason and under a memory cap."""

import json
import os
import resource
import subprocess
import sys

import pytest
from support.claude_log import ClaudeLog
from support.user import PROGRAM

MEMORY_BYTES = 400 << 20
CPU_SECONDS = 20  # ends a run that would take hours; the slowest needs about two
DEEP = "[" * 200_000


def _cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def capped(user, *arguments, stdin=os.devnull):
    """All that the command prints."""
    with open(stdin, "rb") as file:
        streams = {"stdin": file, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run([PROGRAM, *arguments], env=user.env, preexec_fn=_cap, check=False, **streams)
    output = done.stdout.decode()
    assert done.returncode in (0, 1), output
    assert "Traceback" not in output
    assert "MemoryError" not in output
    return output


def written(user, name, content):
    """With None, a file that is larger than the cap, but takes no room."""
    path = user.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if content is None:
            file.truncate(MEMORY_BYTES + (100 << 20))
        else:
            file.write(content.encode())
    return path


def test_a_giant_line_a_deep_one_and_a_giant_turn_cost_no_other_turn(user):
    log = ClaudeLog(user, "long").ask("First")
    written(user, log.path, None)
    log.write(b"\n").reply("x " * 2_000_000).ask("Last")
    ClaudeLog(user, "deep").write(f'{{"message": {DEEP}\n'.encode()).ask("After")
    output = capped(user, "sync") + capped(user, "status")
    assert "longer than 64 MiB" in output
    assert "not valid JSON" in output
    first, cut, last = (turn["text"] for turn in user.json("show", "long")["turns"])
    assert (first, cut[1_000_000:], last) == ("First", "\n[cut at 1,000,000 characters]", "Last")
    assert user.json("show", "deep")["turns"][0]["text"] == "After"


def test_a_compressed_log_is_not_unpacked_whole(user):
    from backstory.system.compression import zstd

    path = written(user, ".codex/sessions/2025/03/01/rollout-2025-03-01T10-00-00-a.jsonl.zst", "")
    with zstd.open(path, "wb") as file:
        for _ in range(500):
            file.write(b"a" * (1 << 20))
    assert "longer than 64 MiB" in capped(user, "sync") + capped(user, "status")


_LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
_CHAT = ".gemini/tmp/a/chats/session-1.json"
_NOTES = ".codex/memories/MEMORY.md"
FILES = [
    ("sync", _CHAT, None, "larger than 256 MiB"),
    ("sync", _CHAT, f'{{"a": {DEEP}', "not valid JSON"),
    ("sync", _NOTES, None, "larger than 4 MiB"),
    ("sync", _NOTES, "- a\n" * 200_000, "more than 20,000 notes"),
    ("recall", ".backstory/config.toml", None, "larger than 1 MiB"),
    ("recall", ".backstory/config.toml", f"a = {DEEP}", "recursion"),
    ("import in", "in", None, "at most 500,000 characters"),
    ("import in", "in", f'{{"text": {DEEP}', "too deeply nested"),
    ("import in", "in", json.dumps({"text": "a" * 20_001, "everywhere": True}), "at most 20,000 characters"),
    ("agents connect claude-code", ".claude/settings.json", None, "larger than 64 MiB"),
    (
        "agents connect claude-code",
        ".claude/settings.json",
        '{"a":' * 600 + "1" + "}" * 600,
        "more than 64 deep",
    ),
    ("agents connect gemini", ".gemini/settings.json", '"' + '\\"' * 500_000, "not valid JSONC"),
    ("agents connect codex", ".codex/config.toml", "# a\n" * 300_000, "larger than 1 MiB"),
    ("agents connect hermes", ".hermes/config.yaml", _LAUGHS, "more than 5,000,000 values"),
    ("agents connect hermes", ".hermes/config.yaml", "a: &a [*a]", "more than 64 deep"),
]


@pytest.mark.parametrize(("command", "name", "content", "reason"), FILES, ids=lambda each: str(each)[:24])
def test_a_file_past_its_limit_is_refused(user, command, name, content, reason):
    written(user, name, content)
    assert reason in capped(user, *command.split())


TEXTS = [
    (["remember", "-"], None, "over 16 MiB"),
    (["remember", "-"], "a" * 20_001, "at most 20,000 characters"),
    (["remember", "a", *(f"--cue={n}" for n in range(31))], "", "at most 30 cues"),
    (["remember", "a", *(f"--source={n}" for n in range(51))], "", "at most 50 sources"),
    (["search", "a " * 5001], "", "at most 10,000 characters"),
    (["topic", "new", "a", "--spec", "-"], "a" * 4001, "at most 4,000 characters"),
    (["preamble", "--set", "-"], "word " * 1_000_000, "at most 200 tokens"),
]


@pytest.mark.parametrize(("arguments", "stdin", "reason"), TEXTS, ids=[each[2] for each in TEXTS])
def test_a_text_past_its_limit_is_refused(user, arguments, stdin, reason):
    assert reason in capped(user, *arguments, stdin=written(user, "in", stdin))


def test_a_giant_prompt_is_read_at_its_ends_and_a_larger_payload_is_passed_over(user):
    entry = user.remember("Invoice webhooks from Paddlewick are retried with an idempotency key")
    prompt = "log line\n" * 1_000_000 + "Why are Paddlewick invoice webhooks retried with an idempotency key?"
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": str(user.home),
        "prompt": prompt,
    }
    hook = "recall", "--hook", "claude-code"
    assert entry in capped(user, *hook, stdin=written(user, "long", json.dumps(payload)))
    for name, content, reason in (("huge", None, "over 16 MiB"), ("deep", DEEP, "not a JSON object")):
        assert capped(user, *hook, stdin=written(user, name, content)) == ""
        assert reason in capped(user, "status")
