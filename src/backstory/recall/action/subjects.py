"""What a tool call is about: its simple commands, and its paths within the repository."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from backstory.model import ToolCall
from backstory.projects import identity
from backstory.system.paths import native, real
from backstory.text.command_lines import SimpleCommand, program_name, simple_commands

_MAX_COMMANDS = 200
_MAX_PATHS = 200
_MAX_PATH_CHARS = 500
_MAX_OPTION_WORDS = 12
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")


class Subjects(NamedTuple):
    commands: list[
        str
    ]  # each as typed, and without variables, wrappers, the program's folder and early options
    paths: list[str]  # relative to the repository, with forward slashes


def of_call(call: ToolCall, cwd: str | None) -> Subjects:
    """`cwd` is the session's directory. A command's arguments count as paths too: some agents read with `cat`."""
    commands: list[str] = []
    paths, directory = list(call.paths), call.directory or cwd or ""
    for command in list(simple_commands(call.command))[:_MAX_COMMANDS]:
        program, *arguments = command.bare or [""]
        name = program_name(program)
        if name == "backstory":  # what an entry says is not what the agent does
            continue
        commands += map(" ".join, (command.words, command.bare))
        if name != (file := os.path.basename(program)):
            commands.append(" ".join([file, *arguments]))
        for words in ([name, *arguments], *_without_options([name, *arguments], 1)):
            commands += map(" ".join, (words, *_without_options(words, 2)))
        if len(paths) < _MAX_PATHS:
            paths += _named_paths(command, directory)
        if name in ("cd", "pushd", "Set-Location") and arguments:
            directory = os.path.join(directory, native(arguments[-1]))
    inside = (within_repository(path, cwd) for path in dict.fromkeys(paths)) if cwd else ()
    return Subjects(list(filter(None, dict.fromkeys(commands))), list(filter(None, inside)))


def _without_options(words: list[str], start: int) -> Iterator[list[str]]:
    """A command without the options that stand at `start`, before a subcommand, as in `git -C api push`.

    The word after an option may be its value or the subcommand, so both readings are given.
    """
    may_be_value = False
    for place, word in enumerate(words[start : start + _MAX_OPTION_WORDS], start):
        if word.startswith("-"):
            may_be_value = "=" not in word and not word.startswith("--no-")
            continue
        if place > start and _SUBCOMMAND.fullmatch(word):
            yield words[:start] + words[place:]
        if not may_be_value:
            return
        may_be_value = False


def _named_paths(command: SimpleCommand, directory: str) -> Iterator[str]:
    for word in (*command.redirected, *command.bare[:_MAX_PATHS]):
        name = word.partition("=")[2] if word.startswith("-") else word
        if 0 < len(name) <= _MAX_PATH_CHARS and "://" not in name:
            path = os.path.normpath(os.path.join(directory, native(name)))
            # A file that is not there yet is known by its folder, which `origin/main` lacks.
            is_new = bool(os.path.dirname(name)) and " " not in name and os.path.isdir(os.path.dirname(path))
            if is_new or word in command.redirected or os.path.lexists(path):
                yield path


def within_repository(path: str, cwd: str) -> str | None:
    """The path from the top of its worktree or, outside git, from `cwd`. None if it is not in this project."""
    if not os.path.isabs(path):
        return None
    path = os.path.join(real(os.path.dirname(path)), os.path.basename(path))
    root, own = identity.checkout_of(cwd) or real(cwd), identity.checkout_of(path)
    if own and own != root and identity.locate(own).path == identity.locate(root).path:
        root = own  # another worktree
    is_below = identity.is_inside(os.path.dirname(path), root)
    return os.path.relpath(path, root).replace(os.sep, "/") if is_below else None
