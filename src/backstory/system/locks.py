"""Locks between processes. The operating system releases them when their holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_POLL_SECONDS = 0.02

# Importing the filelock package costs three bare starts, and a search takes a lock.
if sys.platform == "win32":
    import msvcrt

    def _lock(file: int) -> None:
        msvcrt.locking(file, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(file: int) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def holding(home: str, name: str, wait: float) -> Iterator[bool]:
    """Yields whether the lock was had within `wait` seconds; -1 waits for as long as it takes."""
    file = os.open(_path(home, name), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        deadline = time.monotonic() + wait
        while not (held := _take(file)) and (wait < 0 or time.monotonic() < deadline):
            time.sleep(_POLL_SECONDS)
        yield held
    finally:
        os.close(file)


def is_held(home: str, name: str) -> bool:
    if not os.path.exists(_path(home, name)):
        return False
    with holding(home, name, wait=0) as free:
        return not free


def _take(file: int) -> bool:
    try:
        _lock(file)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _path(home: str, name: str) -> str:
    return os.path.join(home, f"{name}.lock")
