"""Running a program to its end, within limits of time and output, and leaving none of its processes behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from tempfile import TemporaryFile

_POLL_SECONDS = 0.1


def run_to_end(
    command: str | Sequence[str],
    stdin: bytes,
    env: Mapping[str, str],
    cwd: str | None,
    seconds: float,
    most: int,
) -> subprocess.CompletedProcess[bytes]:
    """A string is a command for the shell. One that prints more than `most` bytes is ended, and its output cut."""
    # Files, since a pipe stays open for as long as any process that the program left running.
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        streams = {"stdin": given, "stdout": output, "stderr": errors}
        child = subprocess.Popen(  # type: ignore[call-overload]  # it cannot tell the streams' names
            command, shell=isinstance(command, str), env=env, cwd=cwd, start_new_session=True, **streams
        )
        deadline = time.monotonic() + seconds
        try:
            while child.poll() is None and all(
                os.fstat(each.fileno()).st_size <= most for each in (output, errors)
            ):
                if time.monotonic() > deadline:
                    raise subprocess.TimeoutExpired(command, seconds)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
        finally:
            if child.poll() is None:
                _end(child)
        output.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(
            command, child.wait(), output.read(most + 1), errors.read(most + 1)
        )


def _end(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        taskkill = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    child.wait()
