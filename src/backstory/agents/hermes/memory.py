"""Hermes's built-in memory: notes separated by a line that holds a section sign."""

import os
import re
from collections.abc import Sequence

from backstory.agents.hermes import DOMAIN
from backstory.agents.kit.notes import Note, read_text
from backstory.model import EntryKind

_SEPARATOR = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)


def read(path: str, known_directories: Sequence[str]) -> list[Note]:
    kind: EntryKind = "preference" if os.path.basename(path) == "USER.md" else "fact"
    return [
        Note("", text, kind, None, DOMAIN)
        for part in _SEPARATOR.split(read_text(path))
        if (text := part.strip())
    ]
