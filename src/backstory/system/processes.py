"""Starting a process that outlives its parent or takes its place, and setting its priority."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

from backstory.system import IS_WINDOWS


def start_detached(command: Sequence[str], env: Mapping[str, str], cwd: str) -> None:
    """Starts the command in a session of its own, with no console and none of this process's streams."""
    subprocess.Popen(
        command,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def give_way() -> None:
    """Halves this process's share of a busy core, where the system allows it."""
    with suppress(AttributeError, OSError):  # Windows has no `nice`
        os.nice(3)


def run_instead(command: Sequence[str], cwd: str) -> NoReturn:
    """Gives the terminal to the command, whose exit status becomes this process's."""
    env = os.environ | {"PWD": cwd}
    if IS_WINDOWS:  # which has no exec; Ctrl+C is for the command
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        sys.exit(subprocess.call(command, cwd=cwd, env=env))
    os.chdir(cwd)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execve(command[0], list(command), env)
