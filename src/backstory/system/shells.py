"""Command lines and scripts for this system's shells. Users have trusted the POSIX forms byte for byte."""

import os
import shlex
from typing import Literal

from backstory.model import Env
from backstory.system import IS_WINDOWS, windows_shells

# What an agent runs its hooks with on Windows. With "any", that depends on the machine or the session.
WindowsShell = Literal["any", "cmd", "powershell"]

SCRIPT_SUFFIX = ".cmd" if IS_WINDOWS else ""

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
# What even an agent that was started from the desktop has.
_ALWAYS_SET = ("HOME", "USERPROFILE", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP")


def command(program: str, arguments: str, on_windows: WindowsShell = "any") -> str:
    """A command line. `program` is quoted; `arguments` must need no quoting."""
    if not IS_WINDOWS:
        return f"{shlex.quote(program)} {arguments}"
    quote = windows_shells.for_cmd if on_windows == "cmd" else windows_shells.for_any_shell
    return f"{quote(program)} {arguments}"


def quiet_command(program: str, arguments: str, on_windows: WindowsShell = "any") -> str:
    """A command line that succeeds even when the program is gone."""
    if not IS_WINDOWS:
        return f"{command(program, arguments)} 2>/dev/null || true"
    if on_windows == "powershell":
        return windows_shells.silent_in_powershell(program, arguments)
    return f"{command(program, arguments, on_windows)} ; exit 0"  # to cmd these are three more arguments


def invocation(command: str) -> str | list[str]:
    """A command line from above as `subprocess` takes it: a string for the system's shell, or a program's words."""
    if IS_WINDOWS and windows_shells.needs_powershell(command):
        folder = os.path.join(os.environ["SYSTEMROOT"], "System32", "WindowsPowerShell", "v1.0")
        return [os.path.join(folder, "powershell.exe"), "-NoProfile", "-Command", command]
    return command


def bare_environment(env: Env) -> dict[str, str]:
    """The least that a hook can count on."""
    path = os.pathsep.join(filter(os.path.isabs, os.defpath.split(os.pathsep)))
    return {name: env[name] for name in _ALWAYS_SET if name in env} | {"PATH": path}


def launcher_script(*, program: str, python: str, entry: str, home: str, user_home: str, gone: str) -> str:
    """A script that has `python` run the source text `program`, with `home` as Backstory's home.

    If `python` or the file `entry` is missing, a hook ends in silence and any other command prints `gone`.
    """
    values = {"python": python, "entry": entry, "home": home, "user_home": user_home, "gone": gone}
    if IS_WINDOWS:
        return windows_shells.batch_file(**values, program=program)
    quoted = {name: shlex.quote(value) for name, value in values.items()}
    return _SHELL.format(**quoted, program=shlex.quote(program))
