"""Where an agent keeps its files. Every search looks here for new lines, so this imports no reader."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from backstory.model import Env


class Source(NamedTuple):
    """A log, database or memory file. `stamp` changes whenever its content does."""

    path: str
    stamp: str
    size: int


class Layout(NamedTuple):
    root: Callable[[Env], str]  # the agent's own folder; it need not exist
    logs: Callable[[Env], Iterable[Source]]  # in the order in which to read them
    resume: Callable[[str], list[str] | None]  # the command that resumes a session, by its id
    memory_files: Callable[[Env], Iterable[Source]] = lambda env: ()
    program: str | None = None  # its name on the PATH
    # Told Backstory's home, the environment and the log that a hook names, for an agent whose logs can lie anywhere.
    note_log: Callable[[str, Env, str], None] | None = None
    # The memory files to which the settings in these project directories point.
    project_memory_files: Callable[[Env, Iterable[str]], Iterable[Source]] | None = None
    # The command that starts it in a terminal with a first prompt.
    start: Callable[[str], list[str]] | None = None
    # Those of `logs` that a turn may have added to, given the one that its hook names; none if that is not among them.
    turn_logs: Callable[[Env, str], Sequence[Source]] = lambda env, path: ()


def source(path: str, *companions: str) -> Source | None:
    """The source at `path`, if there is one. A change to a companion, such as a WAL file, counts as its own."""
    stamps, size = [], 0
    for each in (path, *companions):
        try:
            stat = os.stat(each)
        except OSError:
            if each == path:
                return None
            continue
        stamps.append(_stamp(stat))
        size += stat.st_size
    return Source(path, " ".join(stamps), size)


def _stamp(stat: os.stat_result) -> str:
    # The change time also moves when permissions are mended, so an unreadable file is tried again.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def children(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=attrgetter("name"))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def within(folder: str, path: str, suffixes: str, depth: int, skip: tuple[str, ...] = ()) -> Source | None:
    """The file at `path`, if `walk` would find it under that very name."""
    between = path.removeprefix(top := os.path.join(folder, "")).split(os.sep)[:-1]
    is_listed = path.startswith(top) and path.endswith(suffixes) and path == os.path.normpath(path)
    if is_listed and len(between) <= depth and set(skip).isdisjoint(between) and os.path.isfile(path):
        return source(path)
    return None


def walk(
    folder: str, suffixes: str | tuple[str, ...], depth: int, skip: tuple[str, ...] = ()
) -> Iterator[Source]:
    """The files with these suffixes, at most `depth` folders further down and outside folders named in `skip`."""
    for entry in children(folder):
        if entry.name.endswith(suffixes) and entry.is_file():
            try:
                stat = os.stat(entry.path)
            except OSError:
                continue
            yield Source(entry.path, _stamp(stat), stat.st_size)
        elif depth and entry.name not in skip and entry.is_dir():
            yield from walk(entry.path, suffixes, depth - 1, skip)
