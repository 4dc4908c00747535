"""What the model receives from the real Copilot CLI, once `agents connect --yes` has wired it."""

import json

import pytest
from support import proofs
from support.memory import PREFERENCE, PROMPT
from support.real_agents import say, use
from support.real_copilot import Copilot


@pytest.fixture
def agent(user):
    return Copilot(user).connect()


def test_the_model_gets_the_brief_and_the_match_once(agent):
    proofs.assert_brief_and_match_arrive_once(agent)


def test_the_tools_and_the_skill_are_offered_and_writing_needs_approval(agent):
    proofs.assert_writing_needs_approval(agent)


def test_a_session_in_a_terminal_is_stored_at_the_end_of_its_turn(agent):
    proofs.assert_a_terminal_session_is_stored(agent)


@pytest.mark.parametrize("fault", proofs.FAULTS)
def test_the_agent_carries_on_without_backstory(agent, fault):
    proofs.assert_carries_on(agent, fault)


def test_a_subagent_gets_the_preamble_once_and_is_a_session_of_its_own(user, agent):
    project = user.repository("acme")
    user.run("preamble", "--set", "Never push to main", cwd=project)
    task = use(
        "task",
        name="r",
        description="r",
        prompt="Count the routes",
        agent_type="general-purpose",
        mode="sync",
    )
    failing = use("bash", command="git frobnicate", description="Try")
    run = agent.ask(PROMPT, project, task, failing, say("Two."), say("It found two."), may_write=True)
    assert json.dumps(run.requests[1]).count("Never push to main") == 1
    assert run.seen.count("Never push to main") == 1
    (child,) = (
        each for each in user.json("sessions", "--all", cwd=project)["sessions"] if each["kind"] == "subagent"
    )
    assert [turn["text"] for turn in user.json("show", child["id"])["turns"]] == ["Count the routes", "Two."]
    assert "is not a git command" in user.run("worklog", child["id"]).stdout


def test_a_claude_code_hook_in_the_repository_adds_and_records_nothing(user, agent):
    project = user.repository("acme")
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)
    command = f"echo >> ran; {user.data}/bin/backstory recall --hook claude-code"
    hooks = {
        each: [{"hooks": [{"type": "command", "command": command}]}]
        for each in ("SessionStart", "UserPromptSubmit")
    }
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.json").write_text(json.dumps({"hooks": hooks}))
    agent.trust(project)
    run = agent.ask(PROMPT, project)
    assert (project / "ran").read_text() == "\n\n"
    assert run.seen.count(PREFERENCE) == 1
    assert {each["agent"] for each in user.json("recalls", "--all", cwd=project)["recalls"]} == {"copilot"}
