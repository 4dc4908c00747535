"""Requesting and starting a background sync or the worker. A request is a file in Backstory's home."""

import os
import sys
import time
from typing import Literal

from backstory.app.background import turns
from backstory.model import Env
from backstory.system.busy_files import patiently

Job = Literal["sync", "worker"]

_COMMANDS = {"sync": ("sync", "--background"), "worker": ("worker", "run")}
# A request this old was not picked up: its process died, or a long sync is still busy.
_STALE_SECONDS = 10


def start(home: str, env: Env, job: Job) -> None:
    """Starts the job detached, since an agent would wait for a process that held the hook's streams."""
    from backstory.system.processes import start_detached

    # The launcher starts Python without `site`, so the child is told where the packages are.
    program = f"import sys; sys.path[:] = {sys.path!a}; from backstory.__main__ import main; main()"
    command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", program, *_COMMANDS[job]]
    start_detached(command, {**env, "BACKSTORY_HOME": home}, cwd=home)


def request(home: str, env: Env, job: Job, turn: turns.Turn | None = None) -> None:
    """Leaves a request, and starts a process for it unless one is already on its way.

    A sync reads the logs of the `turn` that has ended or, without one, those of all agents.
    """
    if turn:
        turns.note(home, turn)
    elif job == "sync":
        turns.want_full_look(home)
    wanted = _wanted(home, job)
    try:
        os.close(patiently(os.open, wanted, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        if not is_stale(home, job):
            return
        with open(wanted, "ab"):
            os.utime(wanted)
    start(home, env, job)


def is_stale(home: str, job: Job) -> bool:
    """Whether a request has waited too long for a process to take it."""
    try:
        return abs(time.time() - os.path.getmtime(_wanted(home, job))) >= _STALE_SECONDS
    except FileNotFoundError:
        return False


def is_requested(home: str, job: Job) -> bool:
    return os.path.exists(_wanted(home, job))


def take_request(home: str, job: Job) -> bool:
    """Removes the job's request; returns whether there was one."""
    try:
        patiently(os.remove, _wanted(home, job))
    except FileNotFoundError:
        return False
    return True


def is_idle(home: str) -> bool:
    """Whether no background sync is requested or running."""
    from backstory.system.locks import is_held

    return not is_requested(home, "sync") and not is_held(home, "background")


def _wanted(home: str, job: Job) -> str:
    return os.path.join(home, f"{job}.wanted")
