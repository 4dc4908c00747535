"""Work that outlives the hook that asked for it."""

import os
import sys
import time

_WANTED = "sync.wanted"
# A request this old was not picked up: its process died, or a long sync is still busy.
_STALE_SECONDS = 30


def start_detached(home: str, env: dict[str, str], *arguments: str) -> None:
    """Runs a Backstory command in its own session. It gets none of the hook's streams, which would stall the agent."""
    import subprocess

    # The launcher starts Python without `site`, so the child is told where the packages are.
    program = f"import sys; sys.path[:] = {sys.path!r}; from backstory.__main__ import main; main()"
    subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", program, *arguments],
        env={**env, "BACKSTORY_HOME": home},
        cwd=home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )


def request_sync(home: str, env: dict[str, str]) -> None:
    """Leaves a request, and starts a process for it unless one is already on its way."""
    wanted = os.path.join(home, _WANTED)
    try:
        os.close(os.open(wanted, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        try:
            if abs(time.time() - os.path.getmtime(wanted)) < _STALE_SECONDS:
                return
            os.utime(wanted)
        except FileNotFoundError:
            return  # taken just now, by a sync that has yet to look at the logs
    start_detached(home, env, "sync", "--background")


def is_requested(home: str) -> bool:
    return os.path.exists(os.path.join(home, _WANTED))


def take_request(home: str) -> bool:
    try:
        os.remove(os.path.join(home, _WANTED))
    except FileNotFoundError:
        return False
    return True


def is_idle(home: str) -> bool:
    """Whether no background sync is requested or running."""
    from backstory.store.locks import is_held

    return not is_requested(home) and not is_held(home, "background")
