"""ZCode's own memory: files like Claude Code's, in a folder named with a hash of the project's path."""

import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import PurePath

from backstory.agents.claude_code.memory import notes
from backstory.agents.kit.notes import Note, UnknownProjectError


def read(path: str, known_directories: Sequence[str]) -> list[Note]:
    wanted = os.path.basename(os.path.dirname(os.path.dirname(path))).rpartition("-")[2]
    for known in known_directories:
        # A session may have run in a subfolder of the project.
        for directory in (known, *map(str, PurePath(known).parents)):
            if wanted in (_hash(directory), _hash(directory.lower())):  # lower case on Windows
                return notes(path, directory)
    raise UnknownProjectError("no session shows which project it belongs to")


def _hash(directory: str) -> str:
    return sha256(directory.encode("utf-8", "replace")).hexdigest()[:16]
