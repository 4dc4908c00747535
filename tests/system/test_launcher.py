"""The installed launcher and what it starts, on this system."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from support.mcp_client import mcp_tools
from support.memory import ENTRY, PROMPT, save
from support.user import IS_WINDOWS, User, wait_until

from backstory.app.background import worker_control
from backstory.app.connect import launcher
from backstory.system import programs, shells


def payload(cwd, event="UserPromptSubmit"):
    return json.dumps(
        {"hook_event_name": event, "session_id": "s", "cwd": str(cwd), "prompt": PROMPT}
    ).encode()


def through_shell(user, command, data):
    env = shells.bare_environment(user.env) | {"BACKSTORY_WORKER": user.env["BACKSTORY_WORKER"]}
    done = subprocess.run(command, shell=True, env=env, input=data, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_a_hook_answers_and_starts_the_worker_for_a_user_with_an_odd_name(tmp_path):
    user = User(tmp_path / "Jane O'Doe 主页")
    user.env["BACKSTORY_WORKER"] = "on"
    save(user, user.home, f"{ENTRY} (发票)")
    launcher.install(user.env)
    try:
        reply = through_shell(user, launcher.launcher(user.env).quiet_hook("codex"), payload(user.home))
        assert "发票" in json.loads(reply)["hookSpecificOutput"]["additionalContext"]
        assert reply.isascii() == IS_WINDOWS
        assert wait_until(lambda: worker_control.state(str(user.data))).pid
    finally:
        worker_control.stop(str(user.data))
        user.settle()


@pytest.mark.parametrize("folder", ["主页/tools", "工具"], ids=["in the user's folder", "elsewhere"])
def test_python_may_be_in_a_folder_of_any_name(tmp_path, folder):
    user, environment = User(tmp_path / "主页"), tmp_path / folder
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    python = str(environment / ("Scripts/python.exe" if IS_WINDOWS else "bin/python"))
    script = tmp_path / f"echo{shells.SCRIPT_SUFFIX}"
    places = {"python": python, "entry": __file__, "home": str(user.data), "user_home": str(user.home)}
    text = shells.launcher_script(program="import sys; print(sys.stdin.read())", gone="Gone.", **places)
    script.write_bytes(text.encode())
    script.chmod(0o700)
    assert (
        through_shell(user, shells.command(str(script), "recall --hook x"), b"payload").strip() == "payload"
    )


def test_the_mcp_server_finds_its_libraries_through_the_launcher(user):
    save(user, user.home, ENTRY)
    launcher.install(user.env)
    user.program = launcher.launcher(user.env).path
    with mcp_tools(user, user.home) as tools:
        assert ENTRY in tools.call("search", query="Paddlewick")


def test_for_windows_pth_files_are_read_though_python_started_without_site(user, tmp_path):
    packages = tmp_path / "site-packages"
    (packages / "win32").mkdir(parents=True)
    (packages / "win32" / "behind_a_pth.py").write_text("print('found')")
    (packages / "any.pth").write_text("win32")
    source = (
        f"import sys; sys.path += {[*sys.path, str(packages)]!a}; "
        "from backstory.__main__ import prepare_windows; prepare_windows(); import behind_a_pth"
    )
    assert subprocess.check_output([sys.executable, "-I", "-S", "-c", source]).strip() == b"found"


def test_arguments_are_not_expanded(user):
    (user.home / "a.sql").touch()
    user.remember("*.sql")
    user.remember("~/bin is on $PATH and %PATH%")
    assert {each["text"] for each in user.json("entries")["entries"]} == {
        "*.sql",
        "~/bin is on $PATH and %PATH%",
    }


def test_a_program_in_the_current_folder_is_never_run(user):
    shop = user.repository("shop", "https://example.com/org/shop")
    for name, text in {"git": "#!/bin/sh\n: > ran", "git.bat": "@echo> ran"}.items():
        (shop / name).write_text(text)
        (shop / name).chmod(0o700)
    user.remember(ENTRY, cwd=shop, env={"PATH": os.pathsep.join([".", "", user.env["PATH"]])})
    assert not (shop / "ran").exists()
    assert user.json("projects")["projects"][0]["remote"] == "example.com/org/shop"


def test_on_windows_a_program_is_found_by_its_suffix(user, monkeypatch):
    monkeypatch.setattr(programs, "IS_WINDOWS", True)
    for name in ("codex", "codex.cmd", "codex.ps1"):  # as npm installs it
        (user.bin / name).touch(0o700)
    shutil.copy(user.bin / "codex.cmd", "claude.cmd")
    env = {"PATH": f'.{os.pathsep}"{user.bin}"'}
    assert (programs.find("codex", env), programs.find("claude", env)) == (str(user.bin / "codex.cmd"), None)
