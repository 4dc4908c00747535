"""Locks between processes. The operating system releases them when their holder dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def holding(home: str, name: str, wait: float) -> Iterator[bool]:
    """Yields whether the lock was had within `wait` seconds; -1 waits for as long as it takes."""
    from filelock import FileLock, Timeout  # costs five bare starts

    lock = FileLock(os.path.join(home, f"{name}.lock"), mode=0o600)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


def is_held(home: str, name: str) -> bool:
    if not os.path.exists(os.path.join(home, f"{name}.lock")):
        return False
    with holding(home, name, wait=0) as free:
        return not free
