"""Grok's memories: one file, or later a folder of topics, for everywhere and for each workspace."""

import os
import re
from collections.abc import Sequence

from backstory.agents.grok.summary import directory
from backstory.agents.kit.layout import children
from backstory.agents.kit.notes import Note, UnknownProjectError, front_matter, items, read_text

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def read(path: str, known_directories: Sequence[str]) -> list[Note]:
    scope = os.path.dirname(path)
    if os.path.basename(scope) == "topics":
        scope = os.path.dirname(scope)
    cwd = None if os.path.basename(scope) in ("memory", "global") else _workspace(scope)
    body = _COMMENT.sub("", front_matter(read_text(path))[1])
    # Quotes and comments are the file's template.
    return [Note("", text, "fact", cwd) for _, text in items(body) if not text.startswith(">")]


def _workspace(scope: str) -> str:
    """The folder is `<name>-<hash>`. It is placed only if Grok has run in just one directory of that name."""
    memory = os.path.dirname(scope)
    root = os.path.dirname(os.path.dirname(memory) if os.path.basename(memory) == "workspaces" else memory)
    name = _slug(os.path.basename(scope).rpartition("-")[0])
    directories = filter(None, (directory(group.path) for group in children(os.path.join(root, "sessions"))))
    found = [each for each in directories if _slug(os.path.basename(each)) == name]
    twins = [each for each in children(memory) if _slug(each.name.rpartition("-")[0]) == name]
    if len(found) != 1 or len(twins) != 1:
        raise UnknownProjectError("Grok's sessions do not show which project it belongs to")
    return found[0]


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")
