"""What the model receives from the real Gemini CLI, once `agents connect --yes` has wired it."""

import pytest
from support import proofs
from support.memory import PREFERENCE, PROMPT
from support.real_agents import say, use
from support.real_gemini import Gemini


@pytest.fixture
def agent(user):
    return Gemini(user).connect()


def test_the_model_gets_the_brief_and_the_match_once(agent):
    proofs.assert_brief_and_match_arrive_once(agent)


def test_the_tools_and_the_skill_are_offered_and_writing_needs_approval(agent):
    proofs.assert_writing_needs_approval(agent)


def test_a_session_in_a_terminal_is_stored_at_the_end_of_its_turn(agent):
    proofs.assert_a_terminal_session_is_stored(agent)


@pytest.mark.parametrize("fault", proofs.FAULTS)
def test_the_agent_carries_on_without_backstory(agent, fault):
    proofs.assert_carries_on(agent, fault)


def test_a_headless_run_can_be_left_out_and_its_failed_command_is_in_the_worklog(user, agent):
    project = user.repository("acme")
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)
    agent.env["BACKSTORY_HEADLESS"] = "off"
    run = agent.ask(
        PROMPT, project, use("run_shell_command", command="cat no-such-notes"), say("No."), may_write=True
    )
    assert run.blocks == []
    assert "No such file or directory" in user.run("worklog", agent.session(run)).stdout
