"""Claude Code's auto-memory: one fact a file, beside an index, in a folder named after the repository."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from backstory.agents.claude_code import LOCAL_SETTINGS, memory_folder
from backstory.agents.kit.layout import children
from backstory.agents.kit.notes import Note, UnknownProjectError, front_matter, items, read_text
from backstory.model import EntryKind

_INDEX_LINE = re.compile(r"\[[^\]\n]*\]\([^)\n]*\.md\)")
_MAX_SLUG = 200


def read(path: str, known_directories: Sequence[str]) -> list[Note]:
    folder = os.path.dirname(path)
    for directory in known_directories:
        named = memory_folder(os.path.join(directory, LOCAL_SETTINGS))
        if named == folder or (named.startswith("~" + os.sep) and folder.endswith(named[1:])):
            return notes(path, directory)
    if folder.split(os.sep)[-3::2] == ["projects", "memory"]:
        return notes(path, _directory(os.path.dirname(folder), known_directories))
    return notes(path, None)  # the user's settings name it, so Claude Code loads it in every project


def notes(path: str, cwd: str | None) -> list[Note]:
    fields, body = front_matter(read_text(path))
    if os.path.basename(path).lower() == "memory.md":
        # Meant as an index, though older versions and people write facts straight into it.
        return [Note("", text, "fact", cwd) for _, text in items(body) if not _INDEX_LINE.match(text)]
    description = " ".join(fields.get("description", "").split())
    repeated = body.lower().startswith(description.lower().rstrip("."))
    text = body.lstrip("# ") if repeated else f"{description}\n{body}".strip()
    kind: EntryKind = "preference" if fields.get("type", "").lower() in ("user", "feedback") else "fact"
    return [Note("file", text, kind, cwd)] if text else []


def _directory(project_folder: str, known_directories: Sequence[str]) -> str:
    """The directory that a folder's name stands for. Several can share a name, so its own logs come first."""
    name = os.path.basename(project_folder)[:_MAX_SLUG]
    for candidates in (
        _logged_directories(project_folder),
        known_directories,
        _on_disk(os.path.abspath(os.sep), name),
    ):
        for directory in candidates:
            if _slug(directory)[:_MAX_SLUG] == name:
                return directory
    raise UnknownProjectError("no session or folder shows which project it belongs to")


def _slug(directory: str) -> str:
    # JavaScript counts a character beyond the basic plane as two.
    return re.sub(r"[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", directory)


def _logged_directories(project_folder: str) -> Iterator[str]:
    for log in children(project_folder):
        if log.name.endswith(".jsonl") and log.is_file():
            with open(log.path, "rb") as file:
                head = file.read(1 << 18)
            for match in islice(re.finditer(rb'"cwd": ?("(?:[^"\\]|\\["\\/]|\\u[0-9a-fA-F]{4})*")', head), 1):
                yield json.loads(match[1].decode("utf-8", "replace"), strict=False)


def _on_disk(directory: str, name: str) -> Iterator[str]:
    for child in children(directory):
        if name.startswith(_slug(child.path)[:_MAX_SLUG]) and child.is_dir():
            yield child.path
            yield from _on_disk(child.path, name)
