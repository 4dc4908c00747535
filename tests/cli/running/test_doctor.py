import json

import pytest
from support.talk import log

from backstory.agents import AGENTS


def findings(user):
    result = user.run("doctor", "--json", check=False)
    found = json.loads(result.stdout)["findings"]
    assert result.returncode == bool(found)
    assert all(each["fix"] for each in found)
    return "\n".join(f"{each['subject']}: {each['problem']} {each['fix']}" for each in found)


@pytest.fixture
def connected(user):
    user.run("agents", "connect", "claude-code", "--yes")
    user.run("sync")
    return user.home / ".claude" / "settings.json"


def test_every_agents_hook_is_run_and_leaves_no_trace(user):
    user.run("agents", "connect", *(agent.name for agent in AGENTS), "--yes")
    (user.home / ".grok" / "sessions").mkdir()
    assert [line.split(":")[0] for line in findings(user).splitlines()] == ["codex", "hermes"], "await trust"
    assert user.json("recalls", "--all", "--global")["recalls"] == []
    assert not any(agent["last_hook"] for agent in user.json("status")["agents"])

    launcher = user.data / "bin" / "backstory"
    launcher.write_text(launcher.read_text().replace("\npython=", "\npython=/gone"))
    broken = findings(user)
    assert "launcher: " in broken
    assert {line.split(":")[0] for line in broken.splitlines() if "hands nothing" in line} == {
        a.name
        for a in AGENTS
        if a.name != "antigravity"  # it has no hooks
    }
    user.run("agents", "connect", "--yes")
    assert "hands nothing" not in findings(user)


def test_it_runs_the_command_that_is_in_the_agents_file(user, connected):
    assert findings(user) == ""
    connected.write_text(connected.read_text().replace(str(user.data), "/old/home"))
    assert "The hook `/old/home/bin/backstory recall --hook claude-code` ended with status 127" in findings(
        user
    )


def test_switches_that_mute_or_duplicate_backstory(user, connected):
    settings = json.loads(connected.read_text())
    user.add_sample("claude-code")
    connected.write_text(json.dumps(settings | {"disableAllHooks": True}))
    found = findings(user)
    assert "runs no hooks" in found
    assert '"autoMemoryEnabled": false' in found
    connected.write_text(json.dumps(settings | {"autoMemoryEnabled": False}))
    assert "auto memory" not in findings(user)


def test_logs_in_a_format_that_is_no_longer_understood(user, connected):
    log(user, user.home, "session", *["Tell me a long story " * 20] * 20)
    assert findings(user) == ""
    (path,) = user.home.rglob("session.jsonl")
    path.write_text(path.read_text().replace('"type":"user"', '"type":"human"'))
    assert "no dialogue that Backstory understands" in findings(user)


def test_the_store_the_settings_and_the_model(user, connected):
    user.env["BACKSTORY_WORKER"] = "on"
    assert findings(user).startswith("model: The embedding model is missing")
    (user.data / "config.toml").write_text("recal = false")
    (user.data / "backstory.db").write_bytes(b"not a database" * 1000)
    found = findings(user)
    assert "Unknown setting recal" in found
    assert "corrupt" in found
    assert "hook `" not in found
