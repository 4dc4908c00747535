import hashlib
import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.expected import assert_matches_expected, dialogue, synced
from support.readers import assert_public_logs_read, said_in_pieces, stored, write_lines
from support.user import ORIGINAL_PATH, SAMPLES

from backstory.agents.gemini import hooks, logs, memory, wiring
from backstory.agents.kit.notes import UnknownProjectError
from backstory.store.archive import sessions, sources

HEADER = {"sessionId": "s1", "startTime": "2026-01-05T10:00:00Z", "kind": "main"}
ACKNOWLEDGEMENT = [{"text": "Got it. Thanks for the additional context!"}]
SAMPLE_LOGS = sorted((SAMPLES / "gemini" / "home").rglob("*.jsonl"))


def message(key, kind, content, **fields):
    return {"id": key, "type": kind, "content": content, **fields}


def chat(user, *records, name="session-1.jsonl", folder="acme"):
    return write_lines(user.home / ".gemini" / "tmp" / folder / "chats" / name, *records)


def payload(name, **changes):
    return json.loads((SAMPLES / "gemini" / "hooks" / f"{name}.json").read_text()) | changes


def test_the_sample_reads_as_expected(user):
    user.add_sample("gemini")
    assert_matches_expected(user, "gemini")


def test_each_compaction_in_the_sample_leaves_one_marker(user):
    user.add_sample("gemini")
    for session in ("a580a22e-e94f-40d1-a56b-12005f53eada", "7889bf44-17b9-4b1b-b066-0e31dd6f0426"):
        roles = [step.role for step in stored(user, "gemini", session) if step.role != "recall"]
        assert (roles.count("marker"), roles[-4:]) == (1, ["marker", "assistant", "user", "assistant"])


def test_the_public_logs_read(user):
    found = assert_public_logs_read(user, "gemini", "irrlicht")
    assert len(found) > 30
    assert all(session.cwd.startswith("/") for session in found)


@given(st.sampled_from(SAMPLE_LOGS), st.lists(st.integers(0, 30_000), max_size=6))
def test_reading_a_growing_log_gives_what_reading_it_whole_does(tmp_path_factory, log, cuts):
    path = tmp_path_factory.mktemp("gemini") / "chats" / log.name
    assert said_in_pieces(logs.read, path, log.read_bytes(), cuts) == said_in_pieces(
        logs.read, path, log.read_bytes(), []
    )


@pytest.mark.parametrize("place", ["elsewhere/.gemini", "elsewhere/.cache/.gemini"])
def test_a_moved_home_and_the_sandbox_folder_are_read(user, place):
    write_lines(user.home / place / "tmp/acme/chats/session-1.jsonl", HEADER, message("m1", "user", "Hello"))
    with synced(user, {"GEMINI_CLI_HOME": str(user.home / "elsewhere")}) as store:
        assert dialogue(store, sessions.get(store, "gemini", "s1")) == [("user", "Hello")]


def test_rewinding_to_a_message_without_text_keeps_what_came_before(user):
    chat(
        user,
        HEADER,
        message("m1", "user", "Keep this"),
        message("m2", "user", [{"inlineData": {"mimeType": "image/png", "data": ""}}]),
        message("m3", "gemini", "A cat", toolCalls=[{"id": "c", "name": "glob", "args": {"pattern": "*"}}]),
        {"$rewindTo": "m2"},
        {"$rewindTo": "unheard-of"},
    )
    assert [step.text for step in stored(user, "gemini", "s1")] == ["Keep this"]


@pytest.mark.parametrize(
    "summary", ["<scratchpad>Hm</scratchpad><state_snapshot>S</state_snapshot>", "In short"]
)
def test_a_summary_in_any_form_is_not_dialogue(user, summary):
    chat(
        user,
        HEADER,
        message("m1", "user", "First"),
        {"$set": {"sessionId": "s1"}},
        message("m2", "user", [{"text": summary}]),
        message("m3", "gemini", ACKNOWLEDGEMENT),
        message("m4", "user", [{"text": "First"}]),
        {"$patch": {"removeIds": ["m1"]}},
        message("m5", "user", "Why does it print <state_snapshot></state_snapshot>?"),
    )
    found = stored(user, "gemini", "s1")
    assert [step.text[:5] for step in found if not step.form] == ["First", "Conte", "Why d"]
    assert [step.text for step in found if step.form] == (["S"] if "snapshot" in summary else [])


def test_failures_are_noted_and_output_is_not_stored(user):
    def call(key, name, status, **response):
        result = [{"functionResponse": {"response": response}}]
        return {"id": key, "name": name, "args": {"command": key}, "status": status, "result": result}

    calls = [
        call("make", "run_shell_command", "success", output="Output: no rule for all\nExit Code: 2"),
        call("ls", "run_shell_command", "success", output="Output: quokka"),
        call("edit", "replace", "error", error="The file is missing"),
    ]
    chat(user, HEADER, message("m1", "user", "Build"), message("m2", "gemini", "", toolCalls=calls))
    actions = [(step.text, step.failure) for step in stored(user, "gemini", "s1") if step.tool]
    assert actions == [("make", "no rule for all"), ("ls", None), ("edit", "The file is missing")]
    assert b"quokka" not in user.stored_bytes()


def test_an_old_log_follows_a_rewind_and_survives_a_bom_and_a_lone_surrogate(user):
    first, second = message("m1", "user", "One \ud83d"), message("m2", "user", "Two")
    path = chat(user, HEADER | {"messages": [first, second]}, name="session-1.json")
    assert [step.text for step in stored(user, "gemini", "s1")] == ["One ?", "Two"]
    path.write_text(json.dumps(HEADER | {"messages": [first, message("m3", "user", "Three")]}), "utf-8-sig")
    assert [step.text for step in stored(user, "gemini", "s1")] == ["One ?", "Three"]
    path.write_text('{"sessionId": "s1", "messa')
    assert [step.text for step in stored(user, "gemini", "s1")] == ["One ?", "Three"]
    with synced(user) as store:
        assert "not valid JSON" in sources.troubled(store)[0].problem


def test_memories_are_read_and_instructions_are_not(user):
    everywhere = user.home / ".gemini" / "GEMINI.md"
    private = (
        user.home / ".gemini" / "tmp" / hashlib.sha256(b"/srv/shop").hexdigest() / "memory" / "MEMORY.md"
    )
    private.parent.mkdir(parents=True)
    everywhere.write_bytes(
        b"\xef\xbb\xbf# Rules\r\n- Be terse\r\n\r\n## Gemini Added Memories\r\n- Uses fish\r\n"
    )
    private.write_text("- Staging runs on port 8443\n- [Deploys](deploys.md)\n")
    assert [(note.text, note.cwd) for note in memory.read(str(everywhere), [])] == [("Uses fish", None)]
    with pytest.raises(UnknownProjectError):
        memory.read(str(private), ["/srv/other"])
    (note,) = memory.read(str(private), ["/srv/other", "/srv/shop"])
    assert (note.text, note.cwd) == ("Staging runs on port 8443", "/srv/shop")


@pytest.mark.parametrize(
    ("name", "changes", "kind", "prompt"),
    [
        ("BeforeAgent", {}, "prompt", "Should we drop the v1 routes?"),
        ("BeforeAgent.headless", {}, "prompt", "Should we drop the v1 routes?"),
        ("BeforeAgent.at-file", {}, "prompt", "Explain @README.md please"),
        ("AfterAgent", {}, "stop", "Should we drop the v1 routes?"),
        ("SessionEnd", {}, "stop", ""),
        ("SessionStart", {}, "launch", ""),
        ("AfterTool", {}, "after_tool", ""),
        ("PreCompress", {}, "other", ""),
        ("PreCompress", {"trigger": "manual"}, "compacted", ""),
    ],
)
def test_payloads(name, changes, kind, prompt):
    event = hooks.DIALECT.parse(payload(name, **changes), {})
    assert (event.kind, event.prompt, event.cwd) == (kind, prompt, "/home/dev/code/acme")


def test_the_hook_sees_a_headless_run_and_a_rewind_in_the_logs(user):
    user.add_sample("gemini")

    def parse(name):
        path = payload(name)["transcript_path"].replace("/home/dev", str(user.home))
        return hooks.DIALECT.parse(payload(name, transcript_path=path), {})

    assert parse("BeforeAgent.headless").headless
    assert not (event := parse("BeforeAgent")).headless
    assert event.holds is None
    (log,) = (user.home / ".gemini").rglob("session-*-7889bf44.jsonl")
    lines = log.read_bytes().splitlines(keepends=True)
    rewind = next(number for number, line in enumerate(lines) if b"$rewindTo" in line)
    log.write_bytes(b"".join(lines[: rewind + 2]))
    held = parse("BeforeAgent").holds
    assert {"rcl_f8aa8e005831", "rcl_ad9b62430fd7"} <= set(held)
    assert "rcl_8ba07aca0fd5" not in held, "it came with the prompt that was taken back"


def test_connecting_keeps_comments_and_the_hook_is_harmless_without_backstory(user):
    settings = user.home / ".gemini" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(before := '{\n  // mine\n  "ui": {"theme": "Dracula"}\n}\n')
    user.run("agents", "connect", "gemini", "--yes")
    (handler,) = json.loads(settings.read_text().replace("// mine", ""))["hooks"]["BeforeAgent"][0]["hooks"]
    assert handler["timeout"] > 9000, "in milliseconds"
    (user.data / "bin" / "backstory").unlink()
    result = subprocess.run(
        [shutil.which("bash", path=ORIGINAL_PATH), "-c", handler["command"]], capture_output=True, check=False
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    user.run("agents", "disconnect", "gemini", "--yes")
    assert list(settings.parent.iterdir()) == [settings]
    assert settings.read_text() == before


def test_findings(user):
    assert wiring.findings(user.env) == []
    settings = {
        "hooksConfig": {"enabled": False, "disabled": ["backstory"]},
        "experimental": {"autoMemory": True},
    }
    write_lines(user.home / ".gemini" / "settings.json", settings)
    assert len(wiring.findings(user.env)) == 3
