"""`backstory handoff --to`, from the real Claude Code to the real Codex and back, each in a terminal."""

import shlex

from support.real_agents import ClaudeCode, Codex, call, say
from support.user import PROGRAM

GOAL = "Make the pyrometer poller retry after a Modbus timeout"
FIRST = "The poller retries reads, but the Celadon backoff is still missing."
SECOND = "The Celadon backoff is in, and only its changelog entry is missing."


def take_over(agent, project, *steps):
    """Hands the project's latest session to the agent, until its last reply is stored."""
    user = agent.user
    *options, _ = agent.terminal_arguments("", project)
    program = user.bin / agent.program
    real = program.resolve()
    program.unlink()
    # The options stand for the user's earlier answers, such as trusting the hooks.
    program.write_text(f'#!/bin/sh\nexec {shlex.join([str(real), *options])} "$@"\n')
    program.chmod(0o755)
    command = [PROGRAM, "handoff", "--to", agent.name, "--cwd", str(project)]
    run = agent.isolated(command, user.home, steps, until=[str(user.data), steps[-1]["say"]])
    user.settle()
    return run


def handoffs(run):
    """The most that any one request held. An agent in a terminal also asks the model for a title."""
    each = (run._replace(requests=[request]).blocks for request in run.requests)
    return max(([block for block in blocks if "A handoff" in block] for blocks in each), key=len)


def test_from_claude_code_to_codex_and_back(user):
    project = user.repository("kiln")
    claude, codex = ClaudeCode(user).connect(), Codex(user).connect()
    claude.converse(GOAL, project, FIRST)

    (handoff,) = handoffs(take_over(codex, project, say(SECOND)))
    assert GOAL in handoff
    assert FIRST in handoff
    latest = user.json("sessions", cwd=project)["sessions"][0]
    assert (latest["agent"], latest["cwd"]) == ("codex", str(project))

    # The hook hands it over, and the tool does so too, without asking for permission.
    get = call("get", id=f"handoff/{latest['id']}")  # twice, since the request for a title may use one up
    found = handoffs(take_over(claude, project, get, get, say("The changelog is written.")))
    assert len(found) >= 2
    assert all(text in each for text in (GOAL, SECOND) for each in found)
