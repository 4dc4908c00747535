"""Codex's memories: one handbook for all projects, in groups that each name the directory they apply to."""

import os
import re
from collections.abc import Sequence

from backstory.agents.kit.notes import Note, items, read_text

_GROUP = re.compile(r"^(?=# )", re.MULTILINE)
_APPLIES_TO = re.compile(r"^applies_to:(.*)$", re.MULTILINE | re.IGNORECASE)
_DIRECTORY = re.compile(r"cwd=`?((?:/|[A-Za-z]:\\).*?)(?:[;,`]| and | \(|$)")
_GROUP_FIELDS = re.compile(r"^(?:scope|applies_to):.*$", re.MULTILINE | re.IGNORECASE)
_TASK_REFERENCES = re.compile(r" ?\[Task \d+\]")
# Sections that point at Codex's other files and say nothing themselves.
_INDEX_HEADINGS = ("rollout_summary_files", "keywords", "what's in memory")


def read(path: str, known_directories: Sequence[str]) -> list[Note]:
    notes = []
    for group in _GROUP.split(read_text(path)):
        applies_to = _APPLIES_TO.search(group)
        directory = _DIRECTORY.search(applies_to[1]) if applies_to else None
        if applies_to and not directory:
            continue  # meant for some projects, and it does not say which
        cwd = os.path.normpath(directory[1].strip()) if directory else None
        for headings, text in items(_GROUP_FIELDS.sub("", group)):
            is_version = re.fullmatch(r"v\d+", text)
            if not is_version and not any(heading.lower() in _INDEX_HEADINGS for heading in headings):
                notes.append(Note("", _TASK_REFERENCES.sub("", text), "fact", cwd))
    return notes
