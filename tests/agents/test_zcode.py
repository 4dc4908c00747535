"""ZCode's contract, as its vendor documents it. The program itself is not run."""

import json
import subprocess
from contextlib import closing
from hashlib import sha256

import pytest
from support.expected import synced
from support.opencode_store import Store, read_back, text, tool

from backstory.agents.zcode import LAYOUT
from backstory.agents.zcode.wiring import findings
from backstory.store.archive import sessions, steps

ENTRY = "Invoice webhooks from Paddlewick are retried with an idempotency key from ledger_outbox"
PROMPT = "Why are the Paddlewick invoice webhooks retried with that idempotency key?"


@pytest.fixture
def db(user):
    with closing(Store(user.home / ".zcode/cli/db/db.sqlite")) as store:
        store.session("s", task_type="interactive")
        yield store


@pytest.fixture
def config(user):
    (user.home / ".zcode/cli").mkdir(parents=True, exist_ok=True)
    return user.home / ".zcode/cli/config.json"


def said(user, session="s"):
    return read_back(user, "zcode", session)


def fire(user, config, event, cwd, session="sess_1", **fields):
    """Runs the configured hook as ZCode does: without a shell, and with both spellings of each field."""
    ((handler,),) = (group["hooks"] for group in json.loads(config.read_text())["hooks"]["events"][event])
    payload = {"hookEventName": event, "hook_event_name": event, "sessionId": session, "session_id": session}
    result = subprocess.run(
        [handler["command"], *handler["args"]],
        input=json.dumps({**payload, "cwd": str(cwd), "agentName": "build", **fields}),
        env=user.env,
        capture_output=True,
        text=True,
        timeout=handler["timeoutMs"] / 1000,
        check=True,
    )
    if not result.stdout:
        return ""
    reply = json.loads(result.stdout)
    context = reply["hookSpecificOutput"]["additionalContext"]
    assert reply == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
    return context


def test_only_the_person_and_the_model_are_dialogue(user, db):
    db.message("s", "user", text("Why is it slow?"), semantics={"origin": "real_user"})
    db.message("s", "user", text("A task has ended"), semantics={"origin": "agent_runtime"})
    reminder = text("<backstory>Backstory recall rcl_0123456789ab. Saved.\n- a note\n</backstory>")
    db.message("s", "user", reminder, semantics={"origin": "real_user", "transcriptVisibility": "hidden"})
    db.message("s", "user", text("attached", synthetic=True), text("draft", ignored=True))
    blocks = (
        text("once per row.", blockIndex=2),
        {"type": "reasoning", "text": "hm"},
        text("It queries", blockIndex=0),
    )
    db.message("s", "assistant", *blocks)
    db.message("s", "assistant", tool("Bash", {"command": "make test"}, output="ok"))
    db.message("s", "user", text("The story so far"), semantics={"kind": "compact_summary"})
    with synced(user) as store:
        session = sessions.get(store, "zcode", "s")
        found = steps.of_session(store, session.number, [*steps.TURNS, "action", "recall"])
    assert (session.kind, session.title, session.cwd) == ("interactive", "Slow export", "/srv/shop")
    assert [(step.role, step.text) for step in found] == [
        ("user", "Why is it slow?"),
        ("recall", "rcl_0123456789ab"),
        ("assistant", "It queries\nonce per row."),
        ("action", "make test"),
        ("marker", "Context compacted"),
        ("assistant", "The story so far"),
    ]


def test_the_sequence_column_outranks_time(user, db):
    db.turn("s", "later", "earlier")
    db.run("ALTER TABLE message ADD sequence")
    db.run("UPDATE message SET sequence = -time_created")
    assert said(user) == ["earlier", "later"]


def test_a_parent_means_a_sub_agent_or_a_fork(user, db):
    db.turn("s", "shared", "reply")
    db.session("child", parent="s", task_type="subagent_child")
    db.turn("child", "Count them", "Two")
    db.session("fork", parent="s", task_type="fork")
    db.run("INSERT INTO part SELECT 'copy' || id, 'copy' || message_id, data FROM part")
    db.run(
        "INSERT INTO message SELECT 'copy' || id, 'fork', time_created, data FROM message WHERE session_id = 's'"
    )
    db.turn("fork", "own", "reply")
    assert said(user, "fork") == ["own", "reply"]
    with synced(user) as store:
        child, fork = (sessions.get(store, "zcode", each) for each in ("child", "fork"))
    assert (child.kind, child.parent, child.forked_from) == ("subagent", "s", None)
    assert (fork.parent, fork.forked_from) == (None, "s")


@pytest.mark.parametrize("synced_between", [True, False])
def test_the_conversation_goes_on_after_a_rewind(user, db, synced_between):
    kept = [db.message("s", "user", text("first")), db.message("s", "assistant", text("one"))]
    target, cut = db.message("s", "user", text("wrong")), db.message("s", "assistant", text("two"))
    assert not synced_between or len(said(user)) == 4
    revert = {"keptMessageIDs": kept, "messageID": kept[-1], "targetMessageID": target}
    db.revert("s", revert | {"branchCutAfterMessageID": cut})
    assert not synced_between or said(user) == ["first", "one"]
    db.turn("s", "right", "three")
    assert said(user) == ["first", "one", "right", "three"]


def test_a_bare_rewind_names_the_last_message_kept(user, db):
    db.revert("s", {"messageID": db.turn("s", "kept", "taken back")})
    assert said(user) == ["kept"]


def test_a_moved_database(user, config):
    for name in ("a.sqlite", "b.sqlite"):
        Store(user.home / name).close()
    config.write_text('\ufeff{"storage": {"sessionDbPath": "~/a.sqlite"}}')
    found = LAYOUT.logs(user.env | {"ZCODE_SESSION_DB_PATH": str(user.home / "b.sqlite")})
    assert [each.path for each in found] == [str(user.home / "a.sqlite"), str(user.home / "b.sqlite")]


@pytest.mark.parametrize("spelling", [str, str.lower])
def test_its_memory_is_imported_into_the_project_and_reported(user, db, config, spelling):
    project = user.repository("Shop")
    (project / "src").mkdir()
    db.session("below", cwd=str(project / "src"))
    db.turn("below", "hello", "hi")
    digest = sha256(spelling(str(project)).encode()).hexdigest()[:16]
    folder = user.home / f".zcode/cli/memories/projects/shop-{digest}/memory"
    folder.mkdir(parents=True)
    assert findings(user.env) == []
    (folder / "tabs.md").write_text("---\ndescription: Indent with tabs\nmetadata:\n  type: user\n---\n")
    user.run("sync")
    (entry,) = user.json("entries", cwd=project)["entries"]
    assert (entry["text"], entry["kind"]) == ("Indent with tabs", "preference")
    assert "features.memory" in findings(user.env)[0][1]
    config.write_text('{"features": {"memory": false}}')
    assert findings(user.env) == []


def test_the_installed_hooks_hand_each_thing_over_once(user, db, config):
    project = user.repository("acme")
    user.remember("Write commit subjects in the imperative", "--kind", "preference", cwd=project)
    user.run("agents", "connect", "zcode", "--yes")
    assert "imperative" in fire(user, config, "SessionStart", project, source="startup")
    assert fire(user, config, "SessionStart", project, source="resume") == ""
    assert (
        fire(user, config, "SessionStart", project, "sess_2", source="fork", transcript_path=str(config))
        == ""
    )
    user.remember(ENTRY, cwd=project)
    assert ENTRY in fire(
        user, config, "UserPromptSubmit", project, "sess_2", prompt=PROMPT, transcript_path=str(config)
    )
    assert fire(user, config, "UserPromptSubmit", project, "sess_subagent_1", prompt=PROMPT) == ""
    assert ENTRY in fire(user, config, "UserPromptSubmit", project, prompt=PROMPT)
    assert fire(user, config, "UserPromptSubmit", project, prompt=PROMPT) == ""
    assert "imperative" in fire(user, config, "SessionStart", project, source="compact")
    user.settle()
    db.turn("s", "Move the export to Parquet", "Moved.")
    assert fire(user, config, "Stop", project) == ""
    user.settle()
    assert b"Move the export to Parquet" in user.stored_bytes()


def test_connecting_switches_hooks_on_and_is_undone(user, config):
    config.write_text(original := '{\n\t"hooks": {"enabled": false}\n}\n')
    user.run("agents", "connect", "zcode", "--yes")
    data = json.loads(config.read_text())
    assert data["hooks"]["enabled"] is True
    assert data["mcp"]["servers"]["backstory"]["args"] == ["mcp"]
    assert findings(user.env) == []
    connected = config.read_text()
    config.write_text(connected.replace("true", "false"))
    assert "switched off" in findings(user.env)[0][0]
    config.write_text(connected)
    user.run("agents", "disconnect", "zcode", "--yes")
    assert config.read_text() == original
