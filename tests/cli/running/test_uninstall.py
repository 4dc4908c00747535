"""`backstory uninstall`. tests/test_installed.py has it remove the program too, which here runs from a checkout."""

import shutil
import sys

import pytest
from support.memory import ENTRY
from support.model import model  # noqa: F401


def files(user):
    """All that lies outside Backstory's home."""
    return {
        path: path.read_bytes()
        for path in user.home.rglob("*")
        if path.is_file() and user.data not in path.parents
    }


@pytest.fixture
def before(user):
    """The user's files from before Codex was connected."""
    (user.home / ".codex").mkdir()
    (user.home / ".codex" / "config.toml").write_text('model = "mine"\n')
    found = files(user)
    user.remember(ENTRY)
    user.run("agents", "connect", "--yes")
    return found


def test_it_asks_first_and_then_leaves_only_the_memory(user, before, model):  # noqa: F811
    shutil.copytree(model, user.data / "model")
    user.env["BACKSTORY_WORKER"] = "on"
    user.run("worker", "start")
    connected = files(user)
    asked = user.run("uninstall")
    assert [word for word in ("Codex", "launcher", "embedding model") if word not in asked.stdout] == []
    assert (files(user), user.json("worker", "status")["running"]) == (connected, True)

    assert "runs from the checkout" in user.run("uninstall", "--yes").stderr
    assert (files(user), user.json("worker", "status")["running"]) == (before, False)
    assert not {"bin", "model"} & {path.name for path in user.data.iterdir()}
    assert ENTRY in user.run("entries").stdout

    user.run("uninstall", "--memory", "--yes")
    assert not user.data.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal")
def test_no_on_a_terminal_changes_nothing(user, before):
    from support.terminal import on_a_terminal

    assert "Go ahead? [y/N]" in on_a_terminal(user, user.home, ["uninstall", "--memory"])
    assert files(user) != before
    assert (user.data / "backstory.db").exists()


def test_nothing_goes_while_an_agent_cannot_be_disconnected(user, before):
    (user.home / ".codex" / "hooks.json").write_text("{")
    assert "hooks.json" in user.fails("uninstall", "--memory", "--yes")
    assert (user.data / "bin").exists()


def test_a_folder_that_the_user_chose_keeps_their_files(user):
    theirs = [user.home / "work" / name for name in ("thesis", "bin/tool", "model/theirs")]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    user.env["BACKSTORY_HOME"] = str(user.home / "work")
    user.run("agents", "connect", "codex", "--yes")
    assert "you chose this folder" in user.run("uninstall", "--memory", "--yes").stderr
    assert all(path.exists() for path in theirs)
