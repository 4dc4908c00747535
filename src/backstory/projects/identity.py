"""Which place a directory belongs to. Every hook asks, so this reads a few files and starts no process."""

import os
from typing import NamedTuple

from backstory.system import IS_WINDOWS
from backstory.system.paths import real


class Place(NamedTuple):
    """A repository's main folder or, outside git, a directory."""

    path: str
    git_dir: str | None = None
    stamp: str = ""  # changes with the repository's remotes, and when another repository takes its place


def locate(directory: str) -> Place:
    """The place of a directory: that of the repository around it, with all its worktrees, or else its own."""
    if not os.path.isabs(directory) or "\0" in directory:
        return Place(directory)  # from another system's log
    start = current = real(directory)
    # A repository of dotfiles does not make everything below the home folder one project.
    home = real(os.path.expanduser("~"))
    while not (git_dir := _git_dir(current)):
        if current == (current := os.path.dirname(current)) or current == home:
            return Place(start)
    return Place(_main_folder(git_dir, current), git_dir, _stamp(git_dir))


def checkout_of(path: str) -> str | None:
    """The top folder of the worktree that a path lies in, if any."""
    current, home = real(path), real(os.path.expanduser("~"))
    while not _git_dir(current):
        if current == (current := os.path.dirname(current)) or current == home:
            return None
    return current


def repository_at(path: str) -> Place | None:
    """The repository whose main folder this is, if it is still there."""
    if not os.path.isabs(path) or "\0" in path:
        return None
    bare = (
        each for each in (os.path.join(path, ".bare"), path) if os.path.isdir(os.path.join(each, "worktrees"))
    )
    git_dir = _git_dir(path) or next((each for each in bare if _has_config(each)), None)
    return Place(path, git_dir, _stamp(git_dir)) if git_dir and _main_folder(git_dir, path) == path else None


def has_left(origin: str, directory: str) -> bool:
    """Whether a session that began in `origin` is at work elsewhere when it is in `directory`.

    It is not in a submodule, nor in a plain folder that is temporary or lies above or below its own.
    """
    if directory == origin or (old := locate(origin)).path == (new := locate(directory)).path:
        return False
    if new.git_dir:
        return not (old.git_dir and is_inside(new.git_dir, os.path.join(old.git_dir, "modules")))
    is_scratch = any(is_inside(new.path, each) and not is_inside(old.path, each) for each in _temporary())
    return not (is_scratch or is_inside(new.path, old.path) or is_inside(old.path, new.path))


def _temporary() -> list[str]:
    if IS_WINDOWS:  # where the variable often holds a short name, as C:\Users\JANEDO~1
        return [real(folder)] if (folder := os.environ.get("TEMP")) else []
    return ["/tmp", "/private/tmp", "/private/var/folders"]


def comparable(path: str) -> str:
    """One spelling for a path of any system. A Windows path loses its letter case and its kind of slash."""
    path = path.removeprefix("\\\\?\\")
    if path[1:2] == ":" or path.startswith("\\\\"):
        path = path.replace("\\", "/").lower()
    return path.rstrip("/")


def is_inside(path: str, folder: str) -> bool:
    """Whether a path is this folder or lies below it."""
    return f"{comparable(path)}/".startswith(f"{comparable(folder)}/")


def seen_from(folder: str | None, path: str) -> str:
    """A path of any system without the folder that it lies below, or whole if it lies elsewhere."""
    top = (folder or "").rstrip("\\/")
    is_below = top and path[len(top) : len(top) + 1] in ("/", "\\") and is_inside(path, top)
    return path[len(top) + 1 :] if is_below else path


def is_same_folder(path: str, other: str) -> bool:
    """Whether two spellings name one folder, also on a disk that ignores letter case."""
    if comparable(path) == comparable(other):
        return True
    return (
        path.lower() == other.lower()
        and all(map(os.path.isdir, (path, other)))
        and os.path.samefile(path, other)
    )


def name_of(path: str) -> str:
    """The last part of a path or remote."""
    return os.path.basename(path.replace("\\", "/").rstrip("/")).removesuffix(".git") or path


def first_line(path: str) -> str:
    """The first line of one of git's small files; empty if it cannot be read."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""


def _git_dir(directory: str) -> str | None:
    """The git directory that a checkout shares with its worktrees."""
    found = os.path.join(directory, ".git")
    if os.path.isfile(found):
        found = os.path.join(directory, first_line(found).removeprefix("gitdir:").strip())
        found = real(os.path.join(found, first_line(os.path.join(found, "commondir"))))
    return found if _has_config(found) else None


def _has_config(git_dir: str) -> bool:
    return os.path.isfile(os.path.join(git_dir, "config"))


def _main_folder(git_dir: str, checkout: str) -> str:
    parent, name = os.path.split(git_dir)
    if name in (".git", ".bare"):
        return parent
    # The worktrees of a bare clone have only the clone itself in common. A submodule has a folder of its own.
    link = first_line(os.path.join(checkout, ".git")).replace("\\", "/")
    return (
        git_dir
        if link.rpartition("/")[0].endswith("/worktrees") and "/.git/modules/" not in link
        else checkout
    )


def _stamp(git_dir: str) -> str:
    config = os.stat(os.path.join(git_dir, "config"))
    return f"{config.st_ino}:{config.st_mtime_ns}"
