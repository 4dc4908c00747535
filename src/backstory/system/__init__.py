"""All that differs by operating system or Python version. The hook loads this file, so it only states facts."""

import sys

IS_WINDOWS = sys.platform == "win32"
HAS_WORKER = not IS_WINDOWS  # the worker listens on a Unix socket
PATHS_IGNORE_CASE = sys.platform in ("darwin", "win32")
