"""What a tool call is about: its simple commands, and its paths within the repository."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from backstory.model import ToolCall
from backstory.projects import identity
from backstory.text.command_lines import SimpleCommand, simple_commands

_MAX_COMMANDS = 200
_MAX_PATHS = 200
_MAX_PATH_CHARS = 500


class Subjects(NamedTuple):
    commands: list[str]  # each as typed, and again without variables, wrappers and the program's folder
    paths: list[str]  # relative to the repository, with forward slashes


def of_call(call: ToolCall, cwd: str | None) -> Subjects:
    """`cwd` is the session's directory. A command's arguments count as paths too: some agents read with `cat`."""
    commands: list[str] = []
    paths, directory = list(call.paths), call.directory or cwd or ""
    for command in list(simple_commands(call.command))[:_MAX_COMMANDS]:
        program, *arguments = command.bare or [""]
        name = os.path.basename(program)
        if name == "backstory":  # what an entry says is not what the agent does
            continue
        commands += map(" ".join, (command.words, command.bare, [name, *arguments]))
        if len(paths) < _MAX_PATHS:
            paths += _named_paths(command, directory)
        if name in ("cd", "pushd") and arguments:
            directory = os.path.join(directory, arguments[-1])
    inside = (_within_repository(path, cwd) for path in dict.fromkeys(paths)) if cwd else ()
    return Subjects(list(filter(None, dict.fromkeys(commands))), list(filter(None, inside)))


def _named_paths(command: SimpleCommand, directory: str) -> Iterator[str]:
    for word in (*command.redirected, *command.bare[:_MAX_PATHS]):
        name = word.partition("=")[2] if word.startswith("-") else word
        if 0 < len(name) <= _MAX_PATH_CHARS and "://" not in name:
            path = os.path.normpath(os.path.join(directory, name))
            # A file that is not there yet is known by its folder, which `origin/main` lacks.
            is_new = "/" in name and " " not in name and os.path.isdir(os.path.dirname(path))
            if is_new or word in command.redirected or os.path.lexists(path):
                yield path


def _within_repository(path: str, cwd: str) -> str | None:
    """The path from the top of its worktree or, outside git, from `cwd`. None if it is not in this project."""
    if not os.path.isabs(path):
        return None
    path = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    root, own = identity.checkout_of(cwd) or os.path.realpath(cwd), identity.checkout_of(path)
    if own and own != root and identity.locate(own).path == identity.locate(root).path:
        root = own  # another worktree
    is_below = identity.is_inside(os.path.dirname(path), root)
    return os.path.relpath(path, root).replace(os.sep, "/") if is_below else None
