"""Installed outside the checkout, in each way that the manual gives, Backstory does its main job and goes again."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.memory import ENTRY, PROMPT
from support.user import DOWNLOAD_SETTINGS, GIT, ORIGINAL_PATH, REPOSITORY

UV = Path(sys.executable).with_name("uv")


@pytest.fixture
def run(user):
    def run(*command, stdin=""):
        env = user.env | DOWNLOAD_SETTINGS | {"UV_CACHE_DIR": str(REPOSITORY / ".tools" / "cache")}
        done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def clone(user):
    for tool in ("basename", "sed", "uname"):  # for `git submodule`, which an installer runs
        (user.bin / tool).symlink_to(shutil.which(tool, path=ORIGINAL_PATH))
    path = user.repository("backstory")
    for name in ("src", "scripts"):
        shutil.copytree(REPOSITORY / name, path / name)
    for name in ("pyproject.toml", "uv.lock", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, path)
    user.git(path, "add", ".")
    user.git(path, "commit", "-m", "Copy")
    return path


@pytest.mark.parametrize("way", ["script", "wheel", "git"])
def test_it_recalls_and_searches(user, run, clone, way):
    user.add_sample("claude-code")
    shipped = [each.removeprefix("src/") for each in run(GIT, "-C", clone, "ls-files", "src").splitlines()]
    if way == "script":
        run(sys.executable, clone / "scripts" / "install.py", "--yes")
        program = user.home / ".local" / "bin" / "backstory"
    else:
        if way == "wheel":
            run(UV, "build", "--wheel", "--python", sys.executable, clone)
        package = next(clone.glob("dist/*.whl")) if way == "wheel" else f"git+{clone.as_uri()}"
        run(UV, "venv", "--python", sys.executable, "elsewhere")
        run(UV, "pip", "install", "--python", "elsewhere", package)
        run(program := user.home / "elsewhere" / "bin" / "backstory", "setup", "--yes")
    shutil.rmtree(clone)

    libraries = next(program.resolve().parents[1].glob("lib/*/site-packages"))
    assert [each for each in shipped if not (libraries / each).exists()] == []
    run(program, "remember", ENTRY)
    hooks = json.loads((user.home / ".claude" / "settings.json").read_text())["hooks"]
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": str(user.home),
        "prompt": PROMPT,
    }
    assert ENTRY in run("/bin/sh", "-c", command, stdin=json.dumps(payload))
    assert json.loads(run(program, "search", "Alembic", "--global", "--json"))["sessions"]

    (user.bin / "uv").symlink_to(UV)
    run(program, "uninstall", "--yes")
    assert not os.path.lexists(program)
    assert not (libraries / "backstory" / "__main__.py").exists()
    assert ENTRY in user.run("entries", "--global").stdout


@pytest.mark.parametrize(("option", "status"), [("--help", 0), ("--yse", 2)])
def test_the_script_installs_nothing_for_help_or_a_mistake(user, option, status):
    command = [sys.executable, REPOSITORY / "scripts" / "install.py", option]
    done = subprocess.run(command, env=user.env, capture_output=True, text=True, check=False)
    assert (done.returncode, "--yes" in done.stdout + done.stderr) == (status, True)
    assert not (user.home / ".local").exists()
