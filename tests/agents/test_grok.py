"""Contract tests: the logs and payloads here are invented, in the shapes that Grok Build documents."""

import json
import shutil
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.expected import assert_matches_expected, synced
from support.readers import assert_public_logs_read, said_in_pieces, stored, write_lines
from support.user import ORIGINAL_PATH, SAMPLES, wait_until

from backstory.agents import named
from backstory.agents.grok import history, hooks, logs, memory, wiring
from backstory.agents.kit.notes import UnknownProjectError
from backstory.store.archive import sessions

(SAMPLE_LOG,) = (SAMPLES / "grok" / "home").rglob("*0001/updates.jsonl")
ENTRY = "Invoice webhooks from Paddlewick are retried with an idempotency key"


def chunk(number, role, text, **flags):
    update = {
        "sessionUpdate": f"{role}_message_chunk",
        "content": {"type": "text", "text": text},
        "_meta": flags,
    }
    return {
        "timestamp": 1790000000 + number,
        "params": {"_meta": {"eventId": f"s1-{number}"}, "update": update},
    }


def turn(number, index):
    end = {"params": {"update": {"sessionUpdate": "turn_completed"}}}
    return (
        chunk(number, "user", f"Prompt {number}", promptIndex=index),
        chunk(number + 1, "agent", "Yes"),
        end,
    )


def folder(user, session="s1", group="%2Fsrv%2Fshop"):
    return user.home / ".grok" / "sessions" / group / session


def texts(user, session="s1"):
    return [step.text for step in stored(user, "grok", session)]


def test_the_sample_reads_as_expected(user):
    user.add_sample("grok")
    assert_matches_expected(user, "grok")
    found = stored(user, "grok", SAMPLE_LOG.parent.name)
    assert [(step.tool, step.text, step.failure) for step in found if step.tool] == [
        ("backstory__brief", "", None),
        ("run_terminal_command", "pytest tests/export", "error: 412 queries"),
    ]
    assert [step.role for step in found].count("marker") == 1


@pytest.mark.parametrize(("collection", "count"), [("agentsview", 2), ("agent-sessions", 1)])
def test_the_public_logs_read(user, collection, count):
    found = assert_public_logs_read(user, "grok", collection)
    assert len(found) == count
    assert all(session.cwd and session.title and session.turns >= 3 for session in found)


@given(st.lists(st.integers(0, SAMPLE_LOG.stat().st_size), max_size=8))
def test_reading_a_growing_log_gives_what_reading_it_whole_does(tmp_path_factory, cuts):
    path, data = tmp_path_factory.mktemp("grok") / "updates.jsonl", SAMPLE_LOG.read_bytes()
    assert said_in_pieces(logs.read, path, data, cuts) == said_in_pieces(logs.read, path, data, [])


def test_a_file_that_is_cut_and_regrown_is_a_rewind(user):
    write_lines(folder(user) / "updates.jsonl", *turn(1, 0), *turn(3, 1))
    assert texts(user) == ["Prompt 1", "Yes", "Prompt 3", "Yes"]
    write_lines(folder(user) / "updates.jsonl", *turn(1, 0), *turn(5, 1))
    assert texts(user) == ["Prompt 1", "Yes", "Prompt 5", "Yes"]


def test_a_fork_stores_only_its_own_turns(user):
    write_lines(folder(user) / "updates.jsonl", *turn(1, 0))
    write_lines(folder(user, "s0") / "updates.jsonl", *turn(1, 0), *turn(3, 1))
    write_lines(folder(user, "s0") / "summary.json", {"parent_session_id": "s1", "session_kind": "fork"})
    assert (texts(user), texts(user, "s0")) == (["Prompt 1", "Yes"], ["Prompt 3", "Yes"])


def test_a_long_directory_and_a_broken_summary_in_a_moved_home(user):
    group = user.home / "moved" / "sessions" / "shop-0a1b2c3d"
    write_lines(group / "s1" / "updates.jsonl", *turn(1, 0))
    (group / "s1" / "summary.json").write_text('{"info": {')
    (group / ".cwd").write_text("/srv/长/shop\n", "utf-8")
    with synced(user, {"GROK_HOME": str(user.home / "moved")}) as store:
        assert sessions.get(store, "grok", "s1").cwd == "/srv/长/shop"


def test_with_only_the_context_a_compaction_is_reported_and_earlier_turns_stay(user):
    def asked(text, **fields):
        return {"type": "user", "content": [{"type": "text", "text": text}], **fields}

    path = write_lines(folder(user) / "chat_history.jsonl", asked("<user_query>\nFirst\n</user_query>"))
    assert texts(user) == ["First"]
    write_lines(path, asked("Second"), asked("Summary", synthetic_reason="compaction_meta"))
    assert texts(user) == ["First", history.MISSING, "Second"]


def test_memory_is_placed_only_where_its_project_is_certain(user):
    root = user.home / ".grok"
    for name in ("memory/MEMORY.md", "memory-v2/workspaces/my-shop-0a1b2c3d/topics/deploys.md"):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(
            "# Memory\n\n> Edit freely.\n\n<!-- Add here -->\n- Deploys go out on Tuesdays\n"
        )
    folder(user, group="%2Fsrv%2FMy_Shop").mkdir(parents=True)
    everywhere, workspace = (each.path for each in named("grok").layout.memory_files(user.env))
    assert [(note.text, note.cwd) for note in memory.read(everywhere, [])] == [
        ("Deploys go out on Tuesdays", None)
    ]
    assert [note.cwd for note in memory.read(workspace, [])] == ["/srv/My_Shop"]
    folder(user, group="%2Fother%2Fmy-shop").mkdir(parents=True)
    with pytest.raises(UnknownProjectError):
        memory.read(workspace, [])


def test_another_program_called_grok_does_not_count_as_installed(user):
    write_lines(user.home / ".grok" / "user-settings.json", {})
    assert not named("grok").is_installed(user.env)
    folder(user).mkdir(parents=True)
    assert named("grok").is_installed(user.env)


def test_connecting_adds_the_server_and_the_rule_and_undoes_exactly(user):
    config = user.home / ".grok" / "config.toml"
    config.parent.mkdir()
    config.write_text(before := '# mine\n[permission]\nallow = ["Bash(git *)"]\n')
    user.run("agents", "connect", "grok", "--yes")
    settings = tomllib.loads(config.read_text())
    assert settings["mcp_servers"]["backstory"] == {
        "command": str(user.data / "bin/backstory"),
        "args": ["mcp"],
    }
    assert settings["permission"]["allow"][:2] == ["Bash(git *)", "MCPTool(backstory__brief)"]
    assert "remember" not in config.read_text()
    assert "backstory__brief" in (config.parent / "rules" / "backstory.md").read_text()
    user.run("agents", "disconnect", "grok", "--yes")
    assert list(config.parent.iterdir()) == [config]
    assert config.read_text() == before


def test_the_installed_stop_hook_prints_nothing_and_stores_the_turn(user):
    user.run("agents", "connect", "grok", "--yes")
    write_lines(folder(user) / "updates.jsonl", *turn(71, 0))
    installed = json.loads((user.home / ".grok" / "hooks" / "backstory.json").read_text())["hooks"]
    result = subprocess.run(
        [shutil.which("sh", path=ORIGINAL_PATH), "-c", installed["Stop"][0]["hooks"][0]["command"]],
        input=json.dumps({"hookEventName": "stop", "sessionId": "s1", "cwd": "/srv/shop"}).encode(),
        capture_output=True,
        check=True,
    )
    assert result.stdout == b""
    wait_until(lambda: b"Prompt 71" in user.stored_bytes())


@pytest.mark.parametrize("agent", ["claude-code", "cursor", "grok"])
@pytest.mark.parametrize(
    "names", [("session_start", "SessionStart"), ("user_prompt_submit", "UserPromptSubmit")]
)
def test_no_hook_that_grok_runs_records_a_recall(user, agent, names):
    project = user.repository("shop")
    user.remember(ENTRY, cwd=project)
    payload = {"hookEventName": names[0], "sessionId": "s1", "cwd": str(project), "prompt": ENTRY}
    payload |= {"hook_event_name": names[1], "session_id": "s1"}
    result = user.run("recall", "--hook", agent, stdin=json.dumps(payload), env={"GROK_HOOK_EVENT": names[0]})
    assert result.stdout == ""
    assert user.json("recalls", "--all", cwd=project)["recalls"] == []
    assert ENTRY in user.hook(names[1], project, prompt=ENTRY), "Claude Code itself is answered"


def test_grok_is_known_by_its_payload_or_its_environment():
    assert hooks.DIALECT.is_caller(hooks.probe("/srv/shop"), {})
    assert hooks.DIALECT.is_caller({"hook_event_name": "Stop"}, {"GROK_HOOK_EVENT": "stop"})
    assert not hooks.DIALECT.is_caller({"hook_event_name": "Stop"}, {"GROK_HOME": "/grok"})


def test_findings(user):
    assert wiring.findings(user.env) == []
    assert "GROK_MEMORY" in wiring.findings(user.env | {"GROK_MEMORY": "1"})[0][1]
