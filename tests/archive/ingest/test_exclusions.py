import json
import shutil

import pytest
from support.claude_log import ClaudeLog
from support.mcp_client import mcp_tools
from support.user import SAMPLES

WITH_SAMPLES = sorted(path.parent.name for path in SAMPLES.glob("*/home"))


def configure(user, **settings):
    user.data.mkdir(exist_ok=True)
    lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
    (user.data / "config.toml").write_text("\n".join(lines))


def session_ids(user):
    return {each["id"] for each in user.json("sessions", "--all", "--global")["sessions"]}


def memory_file(log, text):
    (log.path.parent / "memory").mkdir(exist_ok=True)
    (log.path.parent / "memory" / "note.md").write_text(text)


@pytest.fixture
def client(user):
    repository = user.repository("client")
    configure(user, exclude_directories=["~/code/client"])
    return repository


def test_a_directory_is_left_out_with_its_subfolders_worktrees_and_links_until_it_is_let_in(user, client):
    (client / "src").mkdir()
    user.git(client, "worktree", "add", user.home / "elsewhere")
    (user.home / "link").symlink_to(client)
    places = [client, client / "src", user.home / "elsewhere", user.home / "link"]
    logs = [ClaudeLog(user, f"s{n}", cwd).talk("The okapi contract", "Noted") for n, cwd in enumerate(places)]
    memory_file(logs[0], "The okapi contract renews in May")
    ClaudeLog(user, "neighbour", user.repository("client-tools")).talk("Plain work", "Done")
    assert user.json("sync")["problems"] == []
    logs[0].ask("More on the okapi", cwd=None)

    assert user.json("search", "okapi", "--global")["sessions"] == []
    assert session_ids(user) == {"neighbour"}
    assert b"okapi" not in user.stored_bytes()
    assert [each["name"] for each in user.json("projects")["projects"]] == ["client-tools"]
    assert user.json("sync")["logs"] == 0

    configure(user)
    user.run("sync")
    assert len(session_ids(user)) == 5
    assert len(user.json("show", "s0")["turns"]) == 3
    assert len(user.json("entries", cwd=client)["entries"]) == 1
    assert (user.json("sync")["logs"], user.json("sync")["memory_files"]) == (0, 0)


@pytest.mark.parametrize("agent", WITH_SAMPLES)
def test_it_holds_for_every_agents_logs(user, agent):
    user.add_sample(agent)
    everything = {"BACKSTORY_HOME": str(user.home / "everything")}
    user.run("sync", env=everything)
    sessions = user.json("sessions", "--all", "--global", env=everything)["sessions"]
    user.run("sync", env={"BACKSTORY_EXCLUDE_DIRECTORIES": "/"})
    assert any(each["cwd"] for each in sessions)
    assert session_ids(user) <= {each["id"] for each in sessions if not (each["cwd"] or "").startswith("/")}


def test_an_agent_is_not_read_and_is_handed_nothing(user):
    configure(user, exclude_agents=["Claude"])
    memory_file(ClaudeLog(user, "s1").talk("The okapi contract", "Noted"), "The okapi contract renews")
    user.remember("Always use tabs", "--everywhere")
    assert user.hook("SessionStart", user.home, source="startup") == ""
    assert "tabs" in user.hook("SessionStart", user.home, agent="codex", source="startup")
    user.run("sync")
    assert b"okapi" not in user.stored_bytes()
    with mcp_tools(user, user.home) as tools:
        assert "exclude_agents" in tools.fails("search", query="tabs")


def test_hooks_and_tools_keep_out_of_a_directory(user, client):
    user.remember("Always use tabs", "--everywhere")
    assert user.hook("SessionStart", client, source="startup") == ""
    assert user.hook("UserPromptSubmit", client, prompt="should I use tabs") == ""
    with mcp_tools(user, user.home) as tools:
        assert "exclude_directories" in tools.fails("remember", text="The okapi deal", cwd=str(client))
    with mcp_tools(user, client) as tools:
        assert "exclude_directories" in tools.fails("brief", cwd=str(user.home))
    user.settle()
    assert user.json("recalls", "--all", "--global")["recalls"] == []
    assert user.json("projects")["projects"] == []


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"exclude_agents": ["clawd"]}, "Unknown agent 'clawd'"),
        ({"exclude_directories": ["code/client"]}, "absolute"),
        ({"exclude_directories": ["~/code/*"]}, "wildcards"),
        ({"redact_patterns": ["(?<=a)b"]}, "look-around"),
    ],
)
def test_a_mistaken_setting_stops_all_reading_until_it_is_mended(user, setting, cause):
    ClaudeLog(user, "s1").talk("The okapi contract", "Noted")
    configure(user, **setting)
    assert cause in user.fails("sync")
    assert cause in user.run("doctor", check=False).stdout
    user.run("search", "okapi", check=False)
    assert b"okapi" not in user.stored_bytes()
    configure(user)
    assert user.json("sync")["sessions"] == 1


@pytest.mark.parametrize("variable", ["BACKSTORY_EXCLUDE_DIRECTORIES", "BACKSTORY_EXCLUDE_AGENTS"])
def test_an_exclusion_from_the_environment_holds_until_it_is_deleted(user, variable, tmp_path):
    client = user.repository("clïent 'one'")
    ClaudeLog(user, "s1", client).talk("The okapi contract", "Noted")
    value = str(client) if "DIRECTORIES" in variable else "claude"
    assert "exclusions.toml" in user.run("sync", env={variable: value}).stderr
    ClaudeLog(user, "s2", client).talk("More on the okapi", "Noted")
    user.run("backup", tmp_path / "backup")
    shutil.rmtree(user.data)
    user.run("backup", tmp_path / "backup", "--restore", "--yes")
    user.run("sync", "--reread")
    assert b"okapi" not in user.stored_bytes()
    (user.data / "exclusions.toml").unlink()
    user.run("sync")
    assert session_ids(user) == {"s1", "s2"}
