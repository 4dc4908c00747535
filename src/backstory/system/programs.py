"""Finding a program by its name, and never in the current folder, which may be anyone's repository."""

import os

from backstory.model import Env
from backstory.system import IS_WINDOWS

_WINDOWS_SUFFIXES = (".exe", ".com", ".cmd", ".bat")


def find(name: str, env: Env) -> str | None:
    """The program's path in the first absolute folder of the PATH that has it.

    On Windows, `shutil.which` and `subprocess` would look in the current folder first.
    """
    folders = (each.strip('"') for each in env.get("PATH", "").split(os.pathsep))
    for folder in filter(os.path.isabs, folders):
        for suffix in _WINDOWS_SUFFIXES if IS_WINDOWS else ("",):
            if os.path.isfile(path := os.path.join(folder, name + suffix)) and os.access(path, os.X_OK):
                return path
    return None
