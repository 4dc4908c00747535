"""The forms that are written for Windows, run in those of its shells that this machine has."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.user import GIT, IS_WINDOWS, ORIGINAL_PATH

from backstory.agents import named
from backstory.agents.kit.config import Launcher
from backstory.hook.watchdog import in_ascii
from backstory.system import shells, windows_shells

FOLDERS = ["plain", "Jane O'Doe 主页", "zoë’s", "a$b `c` “d”"]
PWSH = shutil.which("pwsh", path=ORIGINAL_PATH)
SHELLS = {"pwsh": [PWSH, "-NoProfile", "-Command"]} if PWSH else {}
BASH_PATH = (
    os.pathsep.join(str(each / "bin") for each in Path(GIT).parents[:3]) if IS_WINDOWS else ORIGINAL_PATH
)
if BASH := shutil.which("bash.exe" if IS_WINDOWS else "bash", path=BASH_PATH):
    SHELLS["bash"] = [BASH, "-c"]


def echo(folder):
    """A program that prints its arguments and its input."""
    folder.mkdir()
    program, source = folder / "echo.cmd", "import sys; print(*sys.argv[1:], sys.stdin.read())"
    python = f'"{sys.executable}" -S -c "{source}"'
    program.write_text(f"@{python} %*" if IS_WINDOWS else f'#!/bin/sh\n{python} "$@"')
    program.chmod(0o700)
    return str(program)


def run(shell, command):
    return subprocess.run(
        [*SHELLS[shell], command],
        env=os.environ | {"PATH": ORIGINAL_PATH},
        input="payload",
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


@pytest.fixture
def on_windows(monkeypatch):
    monkeypatch.setattr(shells, "IS_WINDOWS", True)


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("folder", FOLDERS)
def test_one_command_suits_every_shell(tmp_path, on_windows, shell, folder):
    done = run(shell, shells.quiet_command(echo(tmp_path / folder), "recall --hook x"))
    assert (done.stdout.strip(), done.stderr) == ("recall --hook x payload", "")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_quiet_command_succeeds_without_its_program(tmp_path, on_windows, shell):
    done = run(shell, shells.quiet_command(str(tmp_path / "gone now" / "x.cmd"), "recall --hook x"))
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.skipif(not PWSH, reason="scripts/try_windows.py brings PowerShell")
def test_the_forms_for_pwsh_alone(tmp_path, on_windows):
    shell, program = "pwsh", echo(tmp_path / "Jane O'Doe’s")
    assert run(shell, shells.quiet_command(program, "x", "powershell")).stdout.strip() == "x payload"
    gone = run(shell, shells.quiet_command(program + ".gone", "x", "powershell"))
    assert (gone.returncode, gone.stdout, gone.stderr) == (0, "", "")
    as_cursor_does = f"'piped' | & {{ $input | {shells.command(program, 'x')} }}"
    assert run(shell, as_cursor_does).stdout.strip() == "x piped"


ANY = 'C:/Users/"Jo O\'Doe"/backstory.cmd recall --hook {}'
CMD = '"C:/Users/Jo O\'Doe/backstory.cmd" recall --hook {}'
POWERSHELL = r"try {{ & 'C:\Users\Jo O''Doe\backstory.cmd' recall --hook {} 2>$null }} catch {{}}; exit 0"
POSIX = "'/home/Jo Doe/backstory' recall --hook {}"


def commands(user, agent, path):
    def strings(value):
        if isinstance(value, str):
            return strings(json.loads(value)) if value.startswith("{") else [value]
        children = (
            value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
        )
        return [each for child in children for each in strings(child)]

    files = named(agent).part("wiring").WIRING.files(user.env, Launcher(path))
    return {each for each in strings(files) if f"--hook {agent}" in each and "Doe" in each}


@pytest.mark.parametrize(
    ("agent", "windows", "posix"),
    [
        ("claude-code", {ANY, ANY + " ; exit 0"}, {POSIX, POSIX + " 2>/dev/null || true"}),
        ("codex", {ANY, ANY + " ; exit 0"}, {POSIX, POSIX + " 2>/dev/null || true"}),
        ("cursor", {ANY}, {POSIX}),
        ("grok", {ANY + " ; exit 0"}, {POSIX + " 2>/dev/null || true"}),
        ("gemini", {POWERSHELL}, {POSIX + " 2>/dev/null || true"}),
        ("copilot", {POWERSHELL}, {POSIX + " 2>/dev/null || true"}),
        ("hermes", {CMD}, {POSIX}),
    ],
)
def test_each_agent_gets_the_form_for_its_shell(user, monkeypatch, agent, windows, posix):
    monkeypatch.setattr(shells, "IS_WINDOWS", False)
    assert commands(user, agent, "/home/Jo Doe/backstory") == {each.format(agent) for each in posix}
    monkeypatch.setattr(shells, "IS_WINDOWS", True)
    found = commands(user, agent, r"C:\Users\Jo O'Doe\backstory.cmd")
    assert found == {each.format(agent) for each in windows}


@pytest.mark.parametrize("folder", FOLDERS)
def test_doctor_uses_powershell_for_what_cmd_cannot_run(folder):
    program = f"C:\\{folder}\\x.cmd"
    assert windows_shells.needs_powershell(windows_shells.for_any_shell(program)) == ("$" in folder)
    assert windows_shells.needs_powershell(windows_shells.silent_in_powershell(program, "x"))


def batch(python, user_home="C:\\Users\\Jo", entry=__file__):
    program = """print(ascii(os.environ["BACKSTORY_HOME"]), '100% "so"')"""
    home = user_home + "\\%x%\\.backstory"
    return windows_shells.batch_file(
        program=program, python=python, entry=entry, home=home, user_home=user_home, gone="Gone."
    )


def test_the_launcher_leaves_the_code_page_alone_for_a_user_of_any_name():
    text = batch("C:\\Users\\主页\\uv\\python.exe", "C:\\Users\\主页")
    assert text.isascii()
    assert "chcp" not in text
    assert '\r\n"%USERPROFILE%\\uv\\python.exe" -I' in text


def test_where_the_launcher_needs_chcp_it_keeps_the_payload_from_it():
    (line,) = [each for each in batch("D:\\工具\\python.exe").splitlines() if "chcp" in each]
    assert shlex.split(line, posix=False) == ['"%SystemRoot%\\System32\\chcp.com"', "65001", "<nul", ">nul"]


def test_the_launchers_program_holds_nothing_that_cmd_would_read():
    def python(text, *arguments):
        (source,) = re.findall(r' -c "([^"%\r\n]*)" %\*', text)
        done = subprocess.run(
            [sys.executable, "-S", "-c", source, *arguments], capture_output=True, check=False
        )
        return done.returncode, done.stdout.decode().strip(), done.stderr.decode().strip()

    home = ascii("C:\\O'Doe 主页\\%x%\\.backstory")
    assert python(batch("python", "C:\\O'Doe 主页")) == (0, f'{home} 100% "so"', "")
    assert python(batch("python", entry=os.devnull + "x"), "mcp") == (1, "", "Gone.")
    assert python(batch("python", entry=os.devnull + "x"), "recall", "--hook", "x") == (0, "", "")


def test_a_reply_is_the_same_json_in_ascii():
    reply = {"text": 'Zoë’s 发票 🧾 \\é "x"\n'}
    assert json.loads(in_ascii(json.dumps(reply, ensure_ascii=False)).decode("ascii")) == reply
