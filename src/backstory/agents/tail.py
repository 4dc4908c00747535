"""A quick look at the end of a log, for what an agent's hooks do not tell."""

import os


def tail(path: str, size: int = 1 << 18) -> bytes | None:
    """None if the file cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read(size)
    except (OSError, ValueError):
        return None
