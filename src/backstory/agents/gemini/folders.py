"""Which directory one of Gemini's project folders stands for. Its logs do not say."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import sha256

from msgspec import Struct

from backstory.agents.kit import whole
from backstory.errors import InvalidInputError

_WORKSPACE = re.compile(r"^- \*\*Workspace Directories:\*\*\n +- (.+)$", re.MULTILINE)


class _Registry(Struct):
    projects: dict[str, str] = {}  # each folder's name, by its directory


def directory(project_folder: str, known: Iterable[str] = ()) -> str | None:
    """The folder is named after the directory or, in early releases, by the SHA-256 of its path."""
    with suppress(OSError), open(os.path.join(project_folder, ".project_root"), "rb") as file:
        if path := file.read(1 << 16).decode("utf-8-sig", "replace").strip():
            return path
    name = os.path.basename(project_folder)
    for path, slug in (*_registered(project_folder), *((each, "") for each in known)):
        if name in (slug, sha256(path.encode("utf-8", "replace")).hexdigest()):
            return path
    return None


def _registered(project_folder: str) -> Iterator[tuple[str, str]]:
    with suppress(OSError, InvalidInputError):
        registry = os.path.join(os.path.dirname(os.path.dirname(project_folder)), "projects.json")
        yield from whole.load(registry, _Registry).projects.items()


def named_in(session_context: str) -> str | None:
    """The directory that Gemini told the model it works in."""
    return match[1].strip() if (match := _WORKSPACE.search(session_context)) else None
