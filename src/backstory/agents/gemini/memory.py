"""Gemini's memories: a section of the user's GEMINI.md, and a private folder for each project."""

import os
from collections.abc import Sequence

from backstory.agents.claude_code.memory import notes
from backstory.agents.gemini import folders
from backstory.agents.kit.notes import Note, UnknownProjectError, items, read_text

_SAVED = "gemini added memories"  # the rest of GEMINI.md is the user's instructions to that one agent


def read(path: str, known_directories: Sequence[str]) -> list[Note]:
    folder, name = os.path.split(path)
    cwd = None
    if os.path.basename(folder) == "memory":
        cwd = folders.directory(os.path.dirname(folder), known_directories)
        if not cwd:
            raise UnknownProjectError("no session or folder shows which project it belongs to")
        if name != "GEMINI.md":
            return notes(path, cwd)
    saved = (text for headings, text in items(read_text(path)) if _SAVED in map(str.lower, headings))
    return [Note("", text, "fact", cwd) for text in saved]
