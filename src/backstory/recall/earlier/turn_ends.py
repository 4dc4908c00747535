"""When each session last ended a turn. The hook of a turn's end opens no store, so this is kept in small files."""

import os
import zlib

from backstory.text import times

# Sessions share the files, so that there are never more. One that loses its file seems to be at work for a while.
_FILES = 64


def note(home: str, session: str) -> None:
    path, key = _place(home, session)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "w", encoding="ascii") as file:
        file.write(f"{key} {times.now()}")


def latest(home: str, session: str) -> int:
    """The time of the last one that was noted, or 0."""
    path, key = _place(home, session)
    try:
        with open(path, "rb") as file:
            whose, at = map(int, file.read().split())
    except (OSError, ValueError):
        return 0
    return at if whose == key else 0


def _place(home: str, session: str) -> tuple[str, int]:
    key = zlib.crc32(session.encode("utf-8", "replace"))
    return os.path.join(home, "turn-ends", str(key % _FILES)), key
