"""The guard on rules needs the real agents to have logged a prompt by the time that they call `remember`."""

import pytest
from support.real_agents import REAL_AGENTS, call, say

PROMPT = "From now on, never use npm in this repo"


@pytest.mark.parametrize("kind", REAL_AGENTS, ids=lambda kind: kind.name)
def test_a_rule_is_saved_in_the_turn_that_states_it(user, kind):
    project = user.repository("acme")
    agent = kind(user).connect()
    arguments = agent.terminal_arguments(PROMPT, project)
    if kind.name == "claude-code":
        arguments += ["--allowedTools", "mcp__backstory__remember"]
    remember = call("remember", text="Never use npm", kind="boundary", cues=["install"], quotation=PROMPT)
    # Repeated, since an agent's request for a title uses up steps too.
    script = [*[remember] * 8, say("That is saved.")]
    agent.isolated([agent.program, *arguments], project, script, until=[str(user.data), "That is saved."])
    user.settle()
    (entry,) = user.json("entries", cwd=project)["entries"]
    assert user.json("show", entry["sources"][0])["text"] == PROMPT
    assert user.json("suggestions", cwd=project)["suggestions"] == []
