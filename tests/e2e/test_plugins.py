"""What the model receives from the real OpenCode 1.x, OpenCode 2.x and Pi, through Backstory's plugin."""

import re

import pytest
from support import proofs
from support.memory import ENTRY, PREFERENCE, PROMPT, UNRELATED
from support.real_agents import call, say, text_of, use
from support.real_opencode import OpenCode, OpenCode2
from support.real_pi import Pi

each_agent = pytest.mark.parametrize("kind", [OpenCode, OpenCode2, Pi])


@pytest.fixture
def project(user):
    path = user.repository("acme")
    user.remember(PREFERENCE, "--kind", "preference", cwd=path)
    return path


@each_agent
def test_the_model_gets_the_brief_and_the_match_once(user, project, kind):
    agent = kind(user).connect()
    first = agent.ask(UNRELATED, project, use(agent.shell_tool, command="echo no logo; exit 3"), say("Gone."))
    (brief,) = first.blocks
    assert PREFERENCE in brief
    assert b"center the logo" in user.stored_bytes(), "the end of a turn starts a sync"

    user.remember(ENTRY, cwd=project)
    session = agent.session(first)
    run = agent.ask(PROMPT, project, say("They are safe to repeat."), resume=session)
    assert run.blocks[0] == brief
    (match,) = run.blocks[1:]
    assert ENTRY in match
    assert run.seen.count(ENTRY) == 1

    fork = agent.ask(PROMPT, project, say("As before."), resume=session, fork=True)
    assert fork.blocks == run.blocks

    def dialogue(session):
        return [turn["text"] for turn in user.json("show", session)["turns"]]

    assert dialogue(session) == [UNRELATED, "Gone.", PROMPT, "They are safe to repeat."]
    assert dialogue(agent.session(fork)) == [PROMPT, "As before."]
    assert [each["id"] for each in user.json("search", "logo", cwd=project)["sessions"]] == [session]
    assert user.json("search", "imperative", cwd=project)["sessions"] == []
    assert "no logo" in user.run("worklog", session).stdout


@each_agent
def test_the_model_opens_an_entry_over_mcp(user, project, kind):
    agent = kind(user).connect()
    entry = user.remember("Staging runs in Tallinn\nThe rack is number 41.", "--domain", "ops")
    # OpenCode 2.x does not wait for a server before its first request.
    run = agent.ask(UNRELATED, project, call("get", id=entry) | {"tries": 40}, say("Opened."))
    assert "The rack is number 41." in run.seen
    assert re.search("<(name|id)>backstory</", run.seen), "the skill is listed"


@each_agent
def test_the_brief_returns_after_a_compaction(user, project, kind):
    agent = kind(user).connect()
    full = use(agent.shell_tool, command="echo " + "long " * 3000) | {"tokens": 127_000}
    # OpenCode 2.x takes a summary only under one of its own headings.
    first = agent.ask(UNRELATED, project, full, say("## Objective\nA logo"))
    session = agent.session(first)
    (brief,) = agent.ask("And now the footer, please", project, resume=session).blocks
    assert PREFERENCE in brief
    assert brief not in text_of(first.requests[0])
    assert [turn["role"] for turn in user.json("show", session)["turns"]].count("marker") == 1


@pytest.mark.parametrize("kind", [OpenCode, OpenCode2])
def test_a_sub_agent_gets_only_the_preamble(user, project, kind):
    agent = kind(user).connect()
    user.remember(ENTRY, cwd=project)
    user.run("preamble", "--set", "Never touch production")
    run = agent.ask(UNRELATED, project, agent.delegation(PROMPT), say("Looked."), say("Finished."))
    child = run._replace(requests=run.requests[:2])
    assert PROMPT in child.seen
    assert UNRELATED not in child.seen
    (preamble,) = child.blocks
    assert "Never touch production" in preamble
    assert ENTRY not in child.seen
    recall = user.json("show", re.search(r"rcl_\w{12}", preamble)[0])
    (subagent,) = (
        each for each in user.json("sessions", "--all", cwd=project)["sessions"] if each["kind"] == "subagent"
    )
    assert recall["session"] == subagent["id"]


@each_agent
@pytest.mark.parametrize("fault", proofs.FAULTS)
def test_the_agent_carries_on_without_backstory(user, kind, fault):
    proofs.assert_carries_on(kind(user).connect(), fault)


def test_a_pi_session_in_a_folder_of_its_own_is_read(user, project):
    agent = Pi(user).connect()
    agent.isolated(["pi", "--session-dir", "../kept", "-p", UNRELATED], project, [say("Filed elsewhere.")])
    user.settle()
    assert list((project.parent / "kept").glob("*.jsonl"))
    assert b"Filed elsewhere." in user.stored_bytes()
