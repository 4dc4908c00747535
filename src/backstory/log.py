"""Backstory's log, where hooks and background work leave what they cannot say. It never holds a prompt."""

import os
import time

from backstory.errors import BackstoryError

_MAX_BYTES = 1 << 20


def path(home: str) -> str:
    return os.path.join(home, "backstory.log")


def write(home: str, level: str, source: str, message: str) -> None:
    """Never raises: the log is where failures go, so its own have nowhere else."""
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    line = f"{stamp} {level} {source} {' '.join(message.split())[:1000]}\n"
    try:
        os.makedirs(home, mode=0o700, exist_ok=True)
        with open(path(home), "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(line.encode("utf-8", "replace"))
            full = file.tell() > _MAX_BYTES
        if full:
            os.replace(path(home), path(home) + ".1")
    except OSError:
        pass


def cause(error: BaseException) -> str:
    """What went wrong. The message of an unforeseen error could quote a prompt, so only its place is given."""
    if isinstance(error, BackstoryError | OSError | ImportError):
        return str(error)
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
    return type(error).__name__ + place


def last_errors(home: str) -> dict[str, tuple[str, str]]:
    """The time and message of each source's latest error."""
    try:
        with open(path(home), encoding="utf-8", errors="replace") as file:
            lines = [line.rstrip("\n").split(" ", 3) for line in file]
    except OSError:
        return {}
    return {line[2]: (line[0], line[3]) for line in lines if len(line) == 4 and line[1] == "error"}
