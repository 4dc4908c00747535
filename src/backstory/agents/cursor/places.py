"""Finding the directory in which a Cursor chat ran."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from backstory.agents.cursor.hooks import native_path
from backstory.agents.kit.layout import children
from backstory.system import IS_WINDOWS

_URI = re.compile(r"[a-z][a-z-]+://[^/]*(.*)")
_MAX_BYTES = 1 << 20


def directory(uri: Any) -> str | None:
    """From a path, a `file://` or `vscode-remote://` address, or the editor's object for one."""
    if isinstance(uri, dict):
        uri = uri.get("fsPath") or uri.get("path")
    if not isinstance(uri, str):
        return None
    return native_path(unquote(match[1]) if (match := _URI.match(uri)) else uri) or None


def field(path: str, name: str) -> str | None:
    """A text in a small JSON file that may be missing or half-written."""
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read(_MAX_BYTES))[name]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return value if isinstance(value, str) else None


def of_transcript(project: str, chat: str) -> str | None:
    """`project` is a folder of ~/.cursor/projects. Its name loses information, so it is the last resort."""
    for workspace in children(os.path.join(os.path.dirname(os.path.dirname(project)), "chats")):
        if cwd := field(os.path.join(workspace.path, chat, "meta.json"), "cwd"):
            return cwd
    name = _slug(os.path.basename(project))
    drive = f"{name[0]}:" if IS_WINDOWS and name[1:2] == "-" else ""
    found = list(_on_disk(drive + os.sep, name))
    return found[0] if len(found) == 1 else None


def _slug(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", path).strip("-")


def _on_disk(folder: str, name: str) -> Iterator[str]:
    for child in children(folder):
        slug = _slug(child.path)
        # A link that adds nothing to the name could lead round in a circle.
        if f"{name}-".startswith(f"{slug}-") and child.is_dir(follow_symlinks=bool(_slug(child.name))):
            yield from [child.path] if slug == name else _on_disk(child.path, name)
