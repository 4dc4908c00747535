"""Learning with the real agents and a scripted model: started by `--with`, and from inside through the skill."""

import json

import pytest
from support.learning import SQUASH, digests, entry, reply_to
from support.real_agents import ClaudeCode, Codex, say, text_of
from support.real_pi import Pi
from support.talk import talk
from support.user import PROGRAM


def logs(user):
    return {path for path in user.home.rglob("*.jsonl") if "okapi" in path.read_text(errors="replace")}


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, Pi])
def test_a_headless_agent_reads_without_tools_hooks_files_or_a_stored_session(kind, user, store, shop):
    agent = kind(user).connect()
    (private := user.home / "private.txt").write_text("the contents of a private file")
    user.remember("Deploy with the quokka script", "--everywhere", "--pin")
    talk(store, user, shop, "s1", SQUASH, f"Look at the okapi in @{private} please")
    before, reply = logs(user), reply_to(digests(store)[0].text, entry(SQUASH))
    for seen in user.data.glob("*.seen"):
        seen.unlink()
    agent.env["CLAUDECODE"] = "1"  # as when an agent's hook started the run
    command = [PROGRAM, "learn", "--with", agent.name, "--yes", "--json"]
    run = agent.isolated(command, shop, [say(f"Here it is:\n```json\n{reply}\n```") | {"toolless": True}])
    assert (json.loads(run.stdout)["proposed"], run.stderr.count("vendor's terms")) == (1, 1)
    (request,) = run.requests
    assert "okapi" in run.seen
    assert "contents of a private file" not in run.seen
    assert not run.blocks
    assert not list(user.data.glob("*.seen")), "a hook ran"
    assert not any(name in text_of(request.get("tools")) for name in ("backstory", "exec_command"))
    assert not request.get("tools") or kind is Codex
    assert logs(user) == before


def test_an_agent_learns_through_the_skills_two_commands(user, store, shop):
    agent = ClaudeCode(user).connect()
    talk(store, user, shop, "s1", SQUASH)
    reply = reply_to(digests(store)[0].text, entry(SQUASH))
    steps = [
        agent.shell(f"{PROGRAM} learn next"),
        agent.shell(f"{PROGRAM} learn submit <<'END'\n{reply}\nEND"),
        say("Done."),
    ]
    arguments = agent.arguments("learn from my history", None, fork=False, may_write=False)
    run = agent.isolated([agent.program, *arguments, "--allowedTools", "Bash"], shop, steps)
    user.settle()
    first = text_of(run.requests[0])
    assert 'or says "learn from my history"' in first, "the skill is offered"
    assert "backstory learn next" in first, "the empty brief points to it"
    assert f"user: {SQUASH}" in run.seen
    assert "1 proposed" in run.seen
