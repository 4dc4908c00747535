import json
import shutil
import subprocess
import tomllib

import pytest
from support.user import User

from backstory.agents.kit.config import OwnedFile
from backstory.app.connect import file_changes, receipts

TOKEN = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
SETTINGS = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
    "env": {"GH": TOKEN},
}


def snapshot(user):
    paths = (path for path in user.home.rglob("*") if user.data not in (path, *path.parents))
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in paths}


def state(user):
    return {
        each["id"]: (each["hooks"], each["mcp"])
        for each in user.json("agents")["agents"]
        if each["installed"]
    }


@pytest.fixture
def settings(user):
    for name in (".claude", ".codex", "dotfiles"):
        (user.home / name).mkdir()
    real, link = user.home / "dotfiles" / "claude.json", user.home / ".claude" / "settings.json"
    real.write_text("\ufeff" + json.dumps(SETTINGS, indent=4), newline="\r\n")
    real.chmod(0o640)
    link.symlink_to(real)
    (user.home / ".codex" / "config.toml").write_text('model  = "x" # mine')
    return link


def test_a_preview_writes_nothing_and_hides_tokens(user, settings):
    before = snapshot(user)
    shown = user.run("agents", "connect").stdout
    assert "recall --hook codex" in shown
    assert '"GH"' in shown
    assert TOKEN not in shown
    assert snapshot(user) == before
    assert not user.data.exists()


def test_connect_is_idempotent_and_disconnect_restores_every_byte(user, settings):
    before = snapshot(user)
    assert "trust" in user.run("agents", "connect", "--yes").stderr
    assert state(user) == {"claude-code": (True, True), "codex": (True, True)}
    assert settings.is_symlink()
    assert settings.stat().st_mode & 0o777 == 0o640
    assert settings.with_name("settings.json.backstory-backup").stat().st_mode & 0o777 == 0o600
    assert TOKEN.encode() not in user.stored_bytes()
    connected = snapshot(user)
    assert user.run("agents", "connect", "--yes").stdout == ""
    assert snapshot(user) == connected
    user.run("agents", "disconnect", "--yes")
    assert snapshot(user) == before


def test_folders_that_connecting_made_are_removed(user):
    user.run("agents", "connect", "codex", "claude", "--yes")
    assert len(state(user)) == 2
    user.run("agents", "disconnect", "--yes")
    assert snapshot(user) == {}


@pytest.mark.parametrize("between", ["nothing", "reconnect", "home deleted"])
def test_later_edits_survive_a_disconnect(user, settings, between):
    user.run("agents", "connect", "--yes")
    edited, mine = json.loads(settings.read_bytes()), {"type": "command", "command": "mine"}
    edited["hooks"]["SessionStart"][0]["hooks"].append(mine)
    edited["hooks"]["UserPromptSubmit"][0]["hooks"][0]["timeout"] = 30
    edited["permissions"]["allow"].append("Bash(ls)")
    del edited["hooks"]["SessionEnd"]
    settings.write_text(json.dumps(edited, indent=2))
    if between == "reconnect":
        user.run("agents", "connect", "--yes")
        assert '"timeout": 30' in settings.read_text()
    elif between == "home deleted":
        shutil.rmtree(user.data)
    user.run("agents", "disconnect", "--yes")
    hooks = SETTINGS["hooks"] | {"SessionStart": [{"hooks": [mine]}]}
    assert json.loads(settings.read_bytes()) == SETTINGS | {
        "hooks": hooks,
        "permissions": {"allow": ["Bash(ls)"]},
    }


def test_a_broken_file_is_named_and_other_agents_connect(user, settings):
    settings.write_text('{"hooks": ')
    assert f"{settings} is left alone: it is not valid JSON" in user.fails("agents", "connect", "--yes")
    assert settings.read_text() == '{"hooks": '
    assert state(user) == {"claude-code": (False, False), "codex": (True, True)}


def test_a_moved_home_replaces_the_hooks(user, settings):
    user.run("agents", "connect", "--yes")
    shutil.move(user.data, user.home / "moved")
    user.run("agents", "connect", "--yes", env={"BACKSTORY_HOME": str(user.home / "moved")})
    assert ".backstory/bin" not in settings.read_text()
    assert settings.read_text().count("moved/bin") == 7


def test_an_owned_file_is_written_and_removed(user):
    path, home = user.home / "skills" / "backstory" / "SKILL.md", str(user.data)
    for plan, text in [
        (file_changes.plan_connect, "one"),
        (file_changes.plan_connect, "two"),
        (file_changes.plan_disconnect, None),
    ]:
        receipt = receipts.load(home).get(str(path))
        file_changes.carry_out(
            plan("codex", OwnedFile(str(path), "skill", text), receipt, user.env), home, user.env
        )
        assert (path.read_text() if path.exists() else None) == text
    assert snapshot(user) == {}


def test_the_hook_command_works_with_an_odd_home_and_no_environment(tmp_path):
    user = User(tmp_path / "O'Neil 记忆 $x")
    user.env["BACKSTORY_HOME"] = str(user.home / "moved")
    project = user.repository("acme")
    (project / "json.py").write_text("raise SystemExit(2)")
    user.run("agents", "connect", "codex", "--yes")
    user.remember("部署 happens on Tuesdays", cwd=project)
    (user.home / "moved" / "config.toml").write_text('worker = "off"')
    hooks = json.loads((user.home / ".codex" / "hooks.json").read_bytes())["hooks"]
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(project)})

    def run():
        command = ["/bin/sh", "-c", hooks["SessionStart"][0]["hooks"][0]["command"]]
        result = subprocess.run(
            command, env={}, cwd=project, input=payload.encode(), capture_output=True, check=True
        )
        assert result.stderr == b""
        return result.stdout.decode()

    assert "部署 happens on Tuesdays" in run()
    launcher = user.home / "moved" / "bin" / "backstory"
    script = launcher.read_text()
    for working, broken in [
        ("\npython=", "\npython=/gone"),
        ("__main__.py", "gone.py"),
        ("backstory.__main__", "gone"),
    ]:
        launcher.write_text(script.replace(working, broken))
        assert run() == ""
    assert user.run("agents", "connect", "codex", "--yes").stdout == ""
    assert launcher.read_text() == script


WAIT = "mcp_optional_startup_grace_ms"


@pytest.mark.parametrize("is_edited_since", [False, True])
def test_codex_as_the_first_release_connected_it_gets_the_wait_and_loses_it(
    user, first_release, is_edited_since
):
    (config := user.home / ".codex" / "config.toml").parent.mkdir()
    config.write_text(original := '# mine\n[model_providers.mine]\nname = "mine"\n')
    User(user.home, first_release).run("agents", "connect", "codex", "--yes")
    user.run("agents", "connect", "codex", "--yes")
    assert tomllib.loads(config.read_text())[WAIT] == 10_000
    edit = '[tui]\ntheme = "dark"\n' * is_edited_since
    config.write_text(config.read_text() + edit)
    user.run("agents", "disconnect", "codex", "--yes")
    assert config.read_text().split() == (original + edit).split()


@pytest.mark.parametrize("is_set_first", [True, False])
def test_a_wait_that_the_user_gave_codex_stays(user, is_set_first):
    (config := user.home / ".codex" / "config.toml").parent.mkdir()
    config.write_text(f"{WAIT} = 300\n" * is_set_first)
    user.run("agents", "connect", "codex", "--yes")
    config.write_text(config.read_text().replace("10000", "300"))
    assert "already connected" in user.run("agents", "connect", "codex", "--yes").stderr
    user.run("agents", "disconnect", "codex", "--yes")
    assert tomllib.loads(config.read_text()) == {WAIT: 300}
