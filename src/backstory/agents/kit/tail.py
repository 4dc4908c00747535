"""A quick look into a log, for what an agent's hooks do not tell. A file that cannot be read is empty."""

import os
from collections.abc import Iterator

_MAX_LINE_CHARS = 16 << 20


def tail(path: str, size: int = 1 << 18) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read(size)
    except (OSError, ValueError):
        return b""


def lines(path: str) -> Iterator[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            while line := file.readline(_MAX_LINE_CHARS):
                yield line
    except OSError:
        return
