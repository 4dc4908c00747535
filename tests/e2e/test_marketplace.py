"""The repository as a plugin of the real Claude Code and Codex."""

import json
import re
import shutil

import pytest
from support.memory import ENTRY, PREFERENCE, PROMPT, save_beyond_the_brief
from support.real_agents import REAL_AGENTS, Codex, say
from support.user import PROGRAM, REPOSITORY

each_agent = pytest.mark.parametrize("kind", REAL_AGENTS, ids=lambda kind: kind.name)
NOTICE = "needs the program"


@pytest.fixture
def marketplace(tmp_path):
    for name in (".claude-plugin", "plugin"):
        shutil.copytree(REPOSITORY / name, tmp_path / "clone" / name)
    return tmp_path / "clone"


def servers(run):
    """The names under which Backstory's tools are in the first request."""
    return set(re.findall(r"mcp__((?:plugin_backstory_)?backstory)", json.dumps(run.requests[0])))


@each_agent
def test_it_recalls_once_with_or_without_a_connection_and_is_uninstalled(user, marketplace, kind):
    agent, project = kind(user), user.repository("acme")
    if kind is Codex:  # a plugin cannot make it wait for a server
        config = user.home / ".codex" / "config.toml"
        config.write_text(f"mcp_optional_startup_grace_ms = 20000\n{config.read_text()}")
    agent.install_plugin(marketplace)
    assert "not on the PATH" in user.run("doctor", check=False).stdout
    (user.bin / "backstory").symlink_to(PROGRAM)
    save_beyond_the_brief(user, project)
    user.remember(PREFERENCE, "--kind", "preference", cwd=project)
    faults = [each["problem"] for each in user.json("doctor", check=False)["findings"]]
    assert ["plugin's hooks, because they are not trusted" in each for each in faults] == [True] * (
        kind is Codex
    )
    assert [each["id"] for each in user.json("status")["agents"] if each["plugin"]] == [kind.name]

    for skills in (0, 1):  # the plugin alone, whose skill only the person can call; then connected too
        run = agent.ask(PROMPT, project)
        brief, match = run.blocks
        assert (PREFERENCE in brief, ENTRY in match, run.seen.count(ENTRY)) == (True, True, 1)
        assert len(servers(run)) == 1
        assert len(re.findall(r"^- backstory\S*:", run.seen, re.MULTILINE)) == skills
        assert "plugin gives way" in agent.backstory("agents", "connect", kind.name, "--yes").stderr

    agent.backstory("uninstall", "--yes")
    assert "backstory" not in agent.ask(PROMPT, project).seen.lower().replace(str(user.home).lower(), "")


@each_agent
def test_without_the_program_the_person_is_told_and_the_agent_works(user, marketplace, kind):
    agent, project = kind(user).install_plugin(marketplace), user.repository("acme")
    (project / "note").write_text("The tool ran")
    assert "The tool ran" in agent.ask(PROMPT, project, agent.shell("cat note"), say("Carried on.")).seen

    (ended := user.home / "ended").mkdir()
    hooks = user.home / (".codex/hooks.json" if kind is Codex else ".claude/settings.json")
    stop = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": f"cat > '{ended}/payload'"}]}]}}
    hooks.write_text(json.dumps(stop | (json.loads(hooks.read_text()) if hooks.exists() else {})))
    command = [agent.program, *agent.terminal_arguments(PROMPT, project)]
    run = agent.isolated(command, project, [say("Carried on.")], until=[str(ended), "Carried on."])
    assert NOTICE not in json.dumps(run.requests)
    assert NOTICE.replace(" ", "") in re.sub(r"\x1b\[[\d;?]*\w|\s", "", run.stdout)
