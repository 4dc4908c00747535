"""Keeping Backstory's folder to its owner."""

import os
import stat
from contextlib import suppress

from backstory.system import IS_WINDOWS


def close_to_others(folder: str) -> None:
    """Takes away other users' access, except to a folder that is shared on purpose: /tmp, or the home folder."""
    mode = os.stat(folder).st_mode
    if IS_WINDOWS or not mode & 0o077 or mode & stat.S_ISVTX:
        return
    if os.path.realpath(folder) != os.path.realpath(os.path.expanduser("~")):
        with suppress(OSError):  # it is another user's, or read-only; the files in it are private anyway
            os.chmod(folder, stat.S_IMODE(mode) & ~0o077)
