"""Reading and writing files that belong to someone else."""

import os
import stat
import tempfile
from contextlib import suppress

from backstory.errors import InvalidInputError
from backstory.system.busy_files import patiently

MAX_BYTES = 64 << 20


def read(path: str) -> str | None:
    """The text with its BOM and line ends, or None if there is no file."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        return None
    if len(content) > MAX_BYTES:
        raise InvalidInputError(f"it is larger than {MAX_BYTES >> 20} MiB")
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise InvalidInputError("it is not UTF-8 text") from None


def missing_folders(path: str) -> list[str]:
    """The folders that writing `path` would create, deepest first."""
    folder = os.path.dirname(path)
    return [] if os.path.lexists(folder) else [folder, *missing_folders(folder)]


def write(path: str, text: str, mode: int | None = None) -> None:
    """Replaces the file in one step, behind any symlink. Owner and mode stay; a new file is private."""
    target = os.path.realpath(path)
    for folder in reversed(missing_folders(target)):
        os.mkdir(folder, 0o700)
    handle, temporary = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".backstory-")
    try:
        with open(handle, "wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(handle)
        if os.path.exists(target):
            old = os.stat(target)
            mode = stat.S_IMODE(old.st_mode) if mode is None else mode
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(temporary, old.st_uid, old.st_gid)
        os.chmod(temporary, 0o600 if mode is None else mode)
        patiently(os.replace, temporary, target)
    finally:
        remove(temporary)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
