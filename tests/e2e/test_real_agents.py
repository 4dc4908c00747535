"""What the model receives from the real agents, once `agents connect --yes` has wired them."""

import json
import re

import pytest
from support import proofs
from support.memory import ENTRY, PREFERENCE, PROMPT, UNRELATED, save_beyond_the_brief
from support.real_agents import REAL_AGENTS, ClaudeCode, call, say

each_agent = pytest.mark.parametrize("kind", REAL_AGENTS, ids=lambda kind: kind.name)
each_pair = pytest.mark.parametrize(
    ("first", "second"),
    list(zip(REAL_AGENTS, REAL_AGENTS[1:] + REAL_AGENTS[:1], strict=True)),
    ids=lambda kind: kind.name,
)


@pytest.fixture
def project(user):
    return user.repository("acme")


@each_agent
def test_the_model_gets_the_brief_and_the_match_once(user, project, kind):
    agent = kind(user).connect()
    entry = save_beyond_the_brief(user, project)
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)

    unrelated = agent.ask(UNRELATED, project)
    (brief,) = unrelated.blocks
    assert PREFERENCE in brief
    assert entry not in unrelated.seen

    run = agent.ask(PROMPT, project, say(f"As {entry} says, they are safe to repeat."))
    brief, match = run.blocks
    assert PREFERENCE in brief
    assert ENTRY in match
    assert run.seen.count(ENTRY) == 1

    session = agent.session(run)
    for fork in (True, False):
        assert agent.ask(PROMPT, project, resume=session, fork=fork).blocks == run.blocks

    recall = user.json("show", re.search(r"rcl_\w{12}", match)[0])
    assert [(item["id"], item["used"]) for item in recall["items"]] == [(entry, True)]
    recall = user.json("show", re.search(r"rcl_\w{12}", brief)[0])
    assert not any(item["used"] for item in recall["items"])
    dialogue = [turn["text"] for turn in user.json("show", session)["turns"]]
    assert dialogue == [PROMPT, f"As {entry} says, they are safe to repeat.", PROMPT, "Done."]


@each_pair
def test_an_entry_saved_over_mcp_is_recalled_and_opened_in_another_agent(user, project, first, second):
    writer, reader = first(user).connect(), second(user).connect()
    remember = call(
        "remember", text=ENTRY, cues=["duplicate charges", "billing callbacks", "replayed events"]
    )
    if first is ClaudeCode:  # Codex does not ask about a tool that destroys nothing and stays local
        writer.ask("Keep a note of that", project, remember, say("Saved."))
        assert user.json("entries", cwd=project)["entries"] == [], "writing needs the user's approval"
    writer.ask("Keep a note of that", project, remember, say("Saved."), may_write=True)
    (entry,) = user.json("entries", cwd=project)["entries"]

    run = reader.ask(PROMPT, project, call("get", id=entry["id"]), say("Opened."))
    assert ENTRY in run.blocks[0]
    assert ENTRY not in json.dumps(run.requests[0]).replace(ENTRY, "", 1)
    assert run.seen.count(ENTRY) == 2, "`get` runs without approval"


@each_pair
def test_a_turn_in_one_agent_is_in_the_next_brief_of_another(user, project, first, second):
    earlier, later = first(user).connect(), second(user).connect()
    earlier.converse("Move the nightly export to Parquet", project, "The export now writes columnar files.")
    (brief,) = later.ask(UNRELATED, project).blocks
    assert "Move the nightly export to Parquet" in brief


@each_agent
@pytest.mark.parametrize("fault", ["corrupt store", "python gone", "launcher gone"])
def test_the_agent_carries_on_without_backstory(user, kind, fault):
    proofs.assert_carries_on(kind(user).connect(), fault)


def test_claude_code_edits_its_own_state_file(user):
    agent = ClaudeCode(user).connect()
    state = user.home / ".claude.json"
    assert json.loads(state.read_text())["mcpServers"]["backstory"]["alwaysLoad"] is True
    assert "already connected" in agent.backstory("agents", "connect", "claude-code", "--yes").stderr
    assert "own program" in agent.backstory("agents", "disconnect", "claude-code", "--yes").stdout
    assert not json.loads(state.read_text()).get("mcpServers")
