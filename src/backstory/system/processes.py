"""Starting a process that outlives its parent."""

import subprocess
from collections.abc import Mapping, Sequence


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
