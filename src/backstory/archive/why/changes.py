"""Reading what `why` was asked about, and finding the changes behind it."""

import os
import posixpath
import re
from typing import NamedTuple

from backstory.archive.why.links import Link, Linker
from backstory.errors import InvalidInputError, NotFoundError
from backstory.projects import commits
from backstory.projects.commits import Commit
from backstory.store import projects
from backstory.store.database import Store
from backstory.system.paths import real
from backstory.text import git_names

_MAX_CHARS = 4096
_PLACE = r"(?s)(.+?)(?::|#L)(\d{1,9})(?::\d+)?"


class Change(NamedTuple):
    title: str
    links: list[Link]
    commit: Commit | None = None  # if git has it


def in_checkout(store: Store, target: str, cwd: str, limit: int) -> list[Change]:
    """The changes behind a file, line, commit or pull request, latest first. A file of that name wins."""
    path, line = _place(target)
    if os.path.lexists(os.path.join(cwd, target)):
        path, line = target, None
    whole = real(os.path.join(cwd, os.path.expanduser(path)))
    if os.path.isdir(whole):
        raise InvalidInputError(
            f"{path} is a folder. Give a file, or search with the folder as the file filter."
        )
    is_there = os.path.isfile(whole)
    folder = os.path.dirname(whole) if is_there else cwd
    project, top = projects.of_given_directory(store, folder), commits.top_of(folder)
    linker = Linker(store, project.id, top)
    if not is_there and line is None:
        if top and (commit := commits.named(top, git_names.hash_in(target) or target)):
            return [_of_commit(linker, commit)]
        if found := _by_name(linker, target):
            return found
    if line is not None:
        _check_line(whole, path, line)
    name = os.path.relpath(whole, top or real(project.path or folder)).replace(os.sep, "/")
    if top:
        changes = _of_file(linker, top, name, line, limit)
    else:
        links = linker.of_file(name)
        changes = (
            [Change(f"Edits of {name}, which is in no git repository", links)] if links or is_there else []
        )
    if not changes:
        raise NotFoundError(f"{target!r} is no file, commit or pull request here.")
    return changes


def in_archive(store: Store, target: str, project: str) -> list[Change]:
    """The same without git, as on a hub. A path is from the top of the repository."""
    linker, path = Linker(store, project, None), posixpath.normpath(_place(target)[0])
    title = f"Edits of {path}; there is no checkout here to tell its lines or commits"
    return _by_name(linker, target) or [Change(title, linker.of_file(path))]


def _place(target: str) -> tuple[str, int | None]:
    if not target.strip() or len(target) > _MAX_CHARS or "\0" in target:
        raise InvalidInputError(f"Give a file, FILE:LINE or a commit, in at most {_MAX_CHARS:,} characters.")
    found = re.fullmatch(_PLACE, target)
    return (found[1], int(found[2])) if found else (target, None)


def _check_line(whole: str, path: str, line: int) -> None:
    if not os.path.isfile(whole):
        raise NotFoundError(f"There is no file {path}.")
    with open(whole, "rb") as file:
        lines = sum(1 for _ in file)
    if not 1 <= line <= lines:
        raise InvalidInputError(f"{path} has no line {line}: it has {lines:,}.")


def _by_name(linker: Linker, target: str) -> list[Change]:
    """A pull request, or a commit that git does not have. Only the archive can tell of those."""
    for named in git_names.pull_requests(target):
        if named.written == target:
            return [Change(f"Pull request #{named.number}", linker.of_pull_request(named))]
    if not (name := git_names.hash_in(target)):
        return []
    links = linker.of_commit(Commit(name))
    if len({link.step.text[: git_names.SHORT_HASH] for link in links}) > 1:
        raise InvalidInputError(f"{name} begins several commits. Give more of it.")
    if not links and len(name) < git_names.SHORT_HASH:
        return []
    return [Change(f"{links[0].step.text if links else name} (not in a checkout here)", links)]


def _of_file(linker: Linker, top: str, path: str, line: int | None, limit: int) -> list[Change]:
    if line is None:
        is_open, found = commits.is_changed(top, path), commits.of_file(top, path, limit)
    else:
        commit = commits.of_line(top, path, line)
        is_open, found = not commit, [commit] if commit else []
    changes = [Change("Not committed yet", linker.of_uncommitted(top, path))] if is_open else []
    return changes + [_of_commit(linker, each) for each in found]


def _of_commit(linker: Linker, commit: Commit) -> Change:
    return Change(f"{commit.hash[: git_names.SHORT_HASH]} {commit.subject}", linker.of_commit(commit), commit)
