"""Command lines and scripts for this system's shells: sh, or cmd and PowerShell on Windows."""

import shlex

from backstory.system import IS_WINDOWS

SCRIPT_SUFFIX = ".cmd" if IS_WINDOWS else ""
# The shell that `quiet_command` writes for.
QUIET_SHELL = "powershell" if IS_WINDOWS else "bash"

_SHELL = """\
#!/bin/sh
# Written by `backstory agents connect`.
export BACKSTORY_HOME={home}
[ -n "$HOME" ] || export HOME={user_home}
python={python}
[ -x "$python" ] && [ -f {entry} ] && exec "$python" -I -S -X utf8 -c {program} "$@"
[ "$2" = --hook ] && exit 0
echo {gone} >&2
exit 1
"""

_BATCH = """\
@echo off
rem Written by `backstory agents connect`.
setlocal
chcp 65001 >nul
set "BACKSTORY_HOME={home}"
if not exist "{python}" goto gone
if not exist "{entry}" goto gone
"{python}" -I -S -X utf8 -c "exec(bytes.fromhex('{program}'))" %*
if "%~2"=="--hook" exit /b 0
exit /b %errorlevel%
:gone
if "%~2"=="--hook" exit /b 0
echo {gone} 1>&2
exit /b 1
"""


def command(program: str, arguments: str) -> str:
    """A command line for sh or cmd. `program` is quoted; `arguments` must need no quoting."""
    # Forward slashes in double quotes suit both cmd and Git Bash.
    quoted = '"' + program.replace("\\", "/") + '"' if IS_WINDOWS else shlex.quote(program)
    return f"{quoted} {arguments}"


def quiet_command(program: str, arguments: str) -> str:
    """A command line for `QUIET_SHELL` that succeeds in silence even when the program is gone."""
    if not IS_WINDOWS:
        return f"{command(program, arguments)} 2>/dev/null || true"
    # PowerShell takes typographic single quotes for plain ones.
    escaped = "".join(each * 2 if each in "'‘’‚‛" else each for each in program)
    return f"try {{ & '{escaped}' {arguments} 2>$null }} catch {{}}; exit 0"


def launcher_script(*, program: str, python: str, entry: str, home: str, user_home: str, gone: str) -> str:
    """A script that has `python` run the source text `program`, with `home` as Backstory's home.

    If `python` or the file `entry` is missing, a hook ends in silence and any other command prints `gone`.
    """
    values = {"python": python, "entry": entry, "home": home, "user_home": user_home, "gone": gone}
    if IS_WINDOWS:
        escaped = {name: value.replace("%", "%%") for name, value in values.items()}
        return _BATCH.format(**escaped, program=program.encode().hex()).replace("\n", "\r\n")
    quoted = {name: shlex.quote(value) for name, value in values.items()}
    return _SHELL.format(**quoted, program=shlex.quote(program))
