"""What must hold of more than one real agent."""

import re

from support.memory import ENTRY, PREFERENCE, PROMPT, save_beyond_the_brief
from support.real_agents import call, say

FAULTS = ("corrupt store", "launcher gone")


def assert_brief_and_match_arrive_once(agent):
    user, project = agent.user, agent.user.repository("acme")
    entry = save_beyond_the_brief(user, project)
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)
    reply = f"As {entry} says, they are safe to repeat."
    run = agent.ask(PROMPT, project, say(reply))
    brief, match = run.blocks
    assert PREFERENCE in brief
    assert ENTRY in match
    assert run.seen.count(ENTRY) == run.seen.count(PREFERENCE) == 1
    assert b"safe to repeat" in user.stored_bytes(), "the hook at the end of the turn reads the log"

    session = agent.session(run)
    assert agent.ask(PROMPT, project, resume=session).blocks == run.blocks
    assert [turn["text"] for turn in user.json("show", session)["turns"]] == [PROMPT, reply, PROMPT, "Done."]
    recall = user.json("show", re.search(r"rcl_\w{12}", match)[0])
    assert [(item["id"], item["used"]) for item in recall["items"]] == [(entry, True)]
    assert [each["id"] for each in user.json("search", "safe to repeat", cwd=project)["sessions"]] == [
        session
    ]
    assert user.json("search", "imperative", cwd=project)["sessions"] == []


def assert_writing_needs_approval(agent):
    user, project = agent.user, agent.user.repository("acme")
    remember = call(
        "remember", text=ENTRY, cues=["duplicate charges", "billing callbacks", "replayed events"]
    )
    agent.ask("Keep a note of that", project, remember, say("Saved."))
    assert user.json("entries", cwd=project)["entries"] == []
    agent.ask("Keep a note of that", project, remember, say("Saved."), may_write=True)
    (entry,) = user.json("entries", cwd=project)["entries"]
    assert entry["author"] == agent.name
    run = agent.ask("Open it", project, call("get", id=entry["id"]), say("Opened."))
    assert run.seen.count(ENTRY) == 2, "once in the brief, and once from `get`, which needs no approval"
    assert re.search(r"skills.backstory|<name>backstory</name>", run.seen), "the skill is offered"
    assert user.json("search", "ledger_outbox", cwd=project)["sessions"] == []


def assert_a_terminal_session_is_stored(agent):
    user, project = agent.user, agent.user.repository("acme")
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)
    agent.env["BACKSTORY_HEADLESS"] = "off"
    run = agent.converse(
        "Move the nightly export to Parquet", project, "The export now writes columnar files."
    )
    assert PREFERENCE in run.blocks[0]
    (session,) = user.json("sessions", cwd=project)["sessions"]
    assert (session["agent"], session["kind"]) == (agent.name, "interactive")


def assert_carries_on(agent, fault):
    user, project = agent.user, agent.user.repository("acme")
    user.remember(ENTRY, "--on-command", "cat *", "--hold", cwd=project)
    (project / "note").write_text("The tool ran")
    launcher = user.data / "bin" / "backstory"
    if fault == "corrupt store":
        (user.data / "backstory.db").write_bytes(b"not a database" * 1000)
    elif fault == "python gone":
        launcher.write_text(launcher.read_text().replace("\npython=", "\npython=/gone"))
    else:
        launcher.unlink()
    run = agent.ask(PROMPT, project, agent.shell("cat note"), say("Carried on."))
    assert "The tool ran" in run.seen
    assert PROMPT in run.seen
    assert ENTRY not in run.seen
    assert "Carried on." in run.stdout
