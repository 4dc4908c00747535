"""What the model receives from the real Hermes, through the shell hook and through the memory provider."""

import pytest
from support.chat_completions import ASIDE, BASE_URL
from support.expected import synced
from support.memory import ENTRY, PREFERENCE, PROMPT, save, save_beyond_the_brief
from support.real_agents import call, say, use
from support.real_hermes import Hermes

from backstory.agents.hermes.wiring import findings
from backstory.agents.kit.events import COMPACTED
from backstory.model import Triggers
from backstory.store.archive import sessions, steps

each_route = pytest.mark.parametrize("route", [[], ["--provider"]], ids=["hook", "provider"])


@pytest.fixture
def project(user):
    return user.repository("acme")


def connected(user, route):
    agent = Hermes(user)
    agent.backstory("agents", "connect", "hermes", *route, "--yes")
    return agent


def stored(user, session, roles=steps.TURNS):
    with synced(user) as store:
        return steps.of_session(store, sessions.get(store, "hermes", session).number, roles)


@each_route
def test_the_model_gets_the_brief_and_the_match_once(user, project, route):
    agent = connected(user, route)
    save_beyond_the_brief(user, project)
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)

    run = agent.ask(PROMPT, project, say("They are safe to repeat."))
    brief, match = run.blocks
    assert PREFERENCE in brief
    assert ENTRY in match
    assert run.seen.count(ENTRY) == 1
    assert ("<memory-context>" in run.seen) == bool(route)
    assert b"They are safe to repeat." in user.stored_bytes(), "the end of a turn starts a sync"
    assert findings(user.env) == []

    session = agent.session(run)
    assert agent.ask(PROMPT, project, resume=session).blocks == run.blocks
    assert [step.text for step in stored(user, session)] == [
        PROMPT,
        "They are safe to repeat.",
        PROMPT,
        "Done.",
    ]
    assert len(stored(user, session, ["recall"])) == 2
    assert [each["id"] for each in user.json("search", "safe repeat", cwd=project)["sessions"]] == [session]
    assert user.json("search", "imperative", cwd=project)["sessions"] == []


def test_what_a_tool_call_brought_through_the_provider_does_not_come_again(user, project):
    agent = connected(user, ["--provider"])
    save(user, project, ENTRY, days_old=9, triggers=Triggers(on_path=("note",)))
    save(user, project, *(f"Server number {number} logs to syslog" for number in range(10)))
    (project / "note").write_text("Inside")
    run = agent.ask("Go on", project, use("read_file", path="note"), say("Read."))
    assert run.seen.count(ENTRY) == 1
    assert len(stored(user, agent.session(run), ["recall"])) == 2
    assert agent.ask(PROMPT, project, resume=agent.session(run)).seen.count(ENTRY) == 1


def test_mcp_and_the_skill_work_while_the_hooks_await_approval(user, project):
    agent = connected(user, [])
    agent.approves = False
    entry = user.remember(ENTRY, cwd=project)
    script = call("get", id=entry), use("terminal", command="echo fatal: no remote; (exit 3)"), say("Opened.")
    run = agent.ask("Open that note", project, *script)
    assert ENTRY not in str(run.requests[0])
    assert "not approved" in findings(user.env)[0][0]
    assert "- backstory:" in run.seen, "the skill is listed"
    assert run.seen.count(ENTRY) == 1
    actions = stored(user, agent.session(run), ["action"])
    assert [(step.tool, step.failure) for step in actions] == [
        ("mcp__backstory__get", None),
        ("terminal", "fatal: no remote"),
    ]


@each_route
@pytest.mark.parametrize("fault", ["corrupt store", "launcher gone"])
def test_hermes_carries_on_without_backstory(user, project, route, fault):
    agent = connected(user, route)
    user.remember(ENTRY, "--on-command", "cat *", "--hold", cwd=project)
    (project / "note").write_text("The tool ran")
    if fault == "launcher gone":
        (user.data / "bin" / "backstory").unlink()
    else:
        (store,) = (
            path for path in user.data.iterdir() if path.is_file() and path.read_bytes().startswith(b"SQLite")
        )
        store.write_bytes(b"not a database" * 1000)
    run = agent.ask(PROMPT, project, agent.shell("cat note"), say("Carried on."))
    assert "The tool ran" in run.seen
    assert PROMPT in run.seen
    assert ENTRY not in run.seen
    assert "Carried on." in run.stdout


COMPACTIONS = f"""
from agent.context_compressor import ContextCompressor
from hermes_state import SessionDB

db = SessionDB()
db.create_session("s", "cli")
compressor = ContextCompressor("mock", base_url="{BASE_URL}", api_key="dummy", provider="custom",
                               config_context_length=64000, quiet_mode=True)
for number in range(60):
    db.append_message("s", "user", f"Question {{number}}")
    db.append_message("s", "assistant", f"Answer {{number}} " + "word " * 600)
    if number in (24, 49):
        db.archive_and_compact("s", compressor.compress(db.get_messages_as_conversation("s"), force=True))
db.rewind_to_message("s", db.get_messages("s")[-2]["id"])
"""


def test_hermes_own_compaction_and_undo_leave_each_turn_once(user):
    Hermes(user).python(COMPACTIONS)
    expected = []
    for number in range(59):
        expected += [f"Question {number}", f"Answer {number}", *([COMPACTED] if number in (24, 49) else [])]
    found = stored(user, "s")
    assert [step.text.partition(" word")[0] for step in found if not step.form] == expected
    summaries = [step.text for step in found if step.form == "summary"]
    assert [(ASIDE in text, "CONTEXT" in text) for text in summaries] == [(True, False)] * 2
