"""Starting a process that outlives its parent or takes its place, and setting its priority."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NoReturn

from backstory.system import IS_WINDOWS, NOT_FROM_HERE

# With no console at all, each console program that the process started would open a window. It gets a hidden one.
_NO_WINDOW, _OWN_GROUP, _OUT_OF_JOB = 0x8000000, 0x200, 0x1000000


def start_detached(command: Sequence[str], env: Mapping[str, str], cwd: str) -> None:
    """Starts the command in a session of its own, with no window and none of this process's streams."""
    start = partial(
        subprocess.Popen,
        command,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    if not IS_WINDOWS:
        start()
        return
    try:
        start(creationflags=_NO_WINDOW | _OWN_GROUP | _OUT_OF_JOB)  # an agent may end its hook's whole job
    except PermissionError:  # the job lets no process leave
        start(creationflags=_NO_WINDOW | _OWN_GROUP)


def give_way() -> None:
    """Halves this process's share of a busy core, where the system allows it."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.nice(3)


def run_instead(command: Sequence[str], cwd: str) -> NoReturn:
    """Gives the terminal to the command, whose exit status becomes this process's."""
    env = os.environ | {"PWD": cwd}
    if sys.platform == "win32":  # which has no exec; Ctrl+C is for the command
        env.pop(NOT_FROM_HERE, None)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call(command, cwd=cwd, env=env))
    os.chdir(cwd)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execve(command[0], list(command), env)
