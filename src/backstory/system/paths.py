"""One spelling for each place on this machine's disks."""

import os
import sys

from backstory.system import IS_WINDOWS

_MAX_PATH_BYTES = 1024  # macOS's
_KEEPS_SPELLING = sys.platform == "darwin"
_AS_FOLDER = os.O_RDONLY | getattr(os, "O_DIRECTORY", 0)


def real(path: str) -> str:
    """The path with its links followed, and its folders spelt as the disk spells them.

    macOS takes a name in any letter case, and with its accents composed or not. There `realpath` keeps the
    spelling that it was given, which on Windows it does not.
    """
    path = os.path.realpath(path)
    return _respelt(path) if _KEEPS_SPELLING else path


def native(path: str) -> str:
    """A path from a command line, as this system's programs take it. Git Bash writes C:/code as /c/code."""
    has_drive = IS_WINDOWS and path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/")
    return f"{path[1]}:/{path[3:]}" if has_drive else path


def _respelt(path: str) -> str:
    """An absolute path, with the deepest folder on it that can be opened named by the system."""
    try:
        folder = os.open(path, _AS_FOLDER)
    except OSError:
        parent, name = os.path.split(path)
        return os.path.join(_respelt(parent), name) if name else path
    try:
        return _name_of(folder)
    except OSError:
        return path
    finally:
        os.close(folder)


def _name_of(folder: int) -> str:
    if sys.platform != "darwin":
        raise OSError("Only macOS names an open folder.")
    import fcntl

    return os.fsdecode(fcntl.fcntl(folder, fcntl.F_GETPATH, bytes(_MAX_PATH_BYTES)).partition(b"\0")[0])
