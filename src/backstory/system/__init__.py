"""All that differs by operating system or Python version. The hook loads this file, so it only states facts."""

import sys

IS_WINDOWS = sys.platform == "win32"
PATHS_IGNORE_CASE = sys.platform in ("darwin", "win32")
# Set, this variable keeps Windows from looking for programs in the current folder.
NOT_FROM_HERE = "NODEFAULTCURRENTDIRECTORYINEXEPATH"
