"""The command and the paths among a tool call's arguments, under any agent's names. Hooks load this."""

import re
from collections.abc import Mapping
from typing import Any

COMMAND_KEYS = ("command", "cmd")

_PATH_KEYS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path")
_PATCHED = re.compile(r"^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_MAX_PATHS = 50


def named_paths(arguments: Mapping[str, Any]) -> list[str]:
    """The path that a call is about, if it names one."""
    return [value for name in _PATH_KEYS if isinstance(value := arguments.get(name), str) and value][:1]


def patched_paths(text: str) -> list[str]:
    """The files that a patch in Codex's format changes."""
    return [path.strip() for path in _PATCHED.findall(text)[:_MAX_PATHS]] if "*** Begin Patch" in text else []


def command_line(command: Any) -> str:
    """A command as it would be typed, without the shell that wraps it."""
    if not isinstance(command, list):
        return str(command)
    import shlex

    words = [str(word) for word in command]
    return (
        words[2] if len(words) == 3 and words[1].lower() in ("-c", "-lc", "-command") else shlex.join(words)
    )
