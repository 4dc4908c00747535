"""The turns that have ended and whose logs a background sync is yet to read. Each is a file in Backstory's home."""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from backstory.system.busy_files import patiently

_FOLDER, _LOOKING, _LOOKED = "sync.turns", "sync.looking", "sync.looked"
# At the end of a turn, all agents' logs are listed if that was last done this long ago.
_FULL_LOOK_SECONDS = 600


class Turn(NamedTuple):
    """The agent that ended a turn, and the log that its hook named. Nothing has checked that path."""

    agent: str
    log: str = ""


def note(home: str, turn: Turn) -> None:
    """Adds a turn for the next sync. The same one is kept once."""
    folder, text = os.path.join(home, _FOLDER), json.dumps(turn)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    draft = os.path.join(folder, f".{os.getpid()}")
    with open(draft, "w", encoding="ascii") as file:
        file.write(text)
    patiently(os.replace, draft, os.path.join(folder, f"{zlib.crc32(text.encode()):08x}"))


def want_full_look(home: str) -> None:
    """Has the next background sync list all agents' logs."""
    for name in (_LOOKING, _LOOKED):
        with suppress(FileNotFoundError):
            patiently(os.remove, os.path.join(home, name))


def take(home: str) -> list[Turn]:
    """Removes the noted turns and returns them."""
    folder, taken = os.path.join(home, _FOLDER), []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if not name.startswith("."):
            # Moved first, or a turn that is noted between reading and removing would be lost.
            patiently(os.replace, os.path.join(folder, name), mine := os.path.join(folder, ".taken"))
            try:
                with open(mine, encoding="ascii") as file:
                    taken.append(Turn(*json.load(file)))
            except (ValueError, TypeError):  # a power cut left it empty
                want_full_look(home)
            patiently(os.remove, mine)
    return taken


def is_full_look_due(home: str) -> bool:
    try:
        return abs(time.time() - os.path.getmtime(os.path.join(home, _LOOKED))) >= _FULL_LOOK_SECONDS
    except FileNotFoundError:
        return True


@contextmanager
def full_look(home: str) -> Iterator[None]:
    """Notes that all agents' logs were read, unless that is cut short or is wanted again meanwhile."""
    os.close(os.open(looking := os.path.join(home, _LOOKING), os.O_CREAT | os.O_WRONLY, 0o600))
    os.utime(looking)
    yield
    with suppress(FileNotFoundError):
        patiently(os.replace, looking, os.path.join(home, _LOOKED))
