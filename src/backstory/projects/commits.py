"""Asking git which commits are behind a file or a line, and what they say."""

import re
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.projects import git

_SECONDS = 20
_LOG = ("log", "--no-show-signature", "--no-color", "--encoding=UTF-8", "--name-only", "-z")
_FORMAT = "--format=%x00%x00%H%x00%at %ct%x00%s%n%b"


class Commit(NamedTuple):
    hash: str
    subject: str = ""
    body: str = ""
    authored_at: int = 0  # which a rebase, a cherry-pick and an amendment keep; 0 if git lacks the commit
    committed_at: int = 0
    files: tuple[str, ...] = ()  # from the top of the checkout


def top_of(directory: str) -> str | None:
    """The top of the checkout that holds a directory; None outside one, and without git."""
    try:
        return _ask(directory, "rev-parse", "--show-toplevel").rstrip("\n") or None
    except FileNotFoundError:
        return None


def named(top: str, revision: str) -> Commit | None:
    name = _ask(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}").strip()
    return next(iter(_log(top, "-1", "--root", name, "--")), None) if name.isalnum() else None


def of_file(top: str, path: str, limit: int) -> list[Commit]:
    """A file's latest commits, each with the name that the file had then as its only file."""
    return _log(top, f"-{limit}", "--follow", "--", path)


def of_line(top: str, path: str, line: int) -> Commit | None:
    """The commit that last changed more than a line's spacing; None if the line is not committed."""
    if not _ask(top, "ls-tree", "HEAD", "--", path):
        return None
    options = ("--porcelain", "--no-textconv", "-w", "-M", f"-L{line},{line}")
    blame = _ask(top, "-c", "core.quotePath=false", "blame", *options, "--", path)
    if not blame:
        raise InvalidInputError(f"git blame cannot tell where line {line} of {path} comes from.")
    name, then = blame.split()[0], re.search(r'(?m)^filename ([^"].*)', blame)
    found = named(top, name) if name.strip("0") else None
    return found and found._replace(files=(then[1] if then else path,))


def is_changed(top: str, path: str) -> bool:
    return bool(_ask(top, "status", "--porcelain", "--ignored", "--untracked-files=all", "--", path))


def last_changed(top: str, path: str, revision: str) -> int:
    """When the last commit of a file up to a revision was written; 0 if there is none."""
    return next((each.authored_at for each in _log(top, "-1", revision, "--", path)), 0)


def precedes(top: str, name: str, commit: Commit) -> bool:
    """Whether a hash is among a commit's ancestors, and so is no earlier form of that commit."""
    return not commit.hash.startswith(name) and _ask(top, "merge-base", name, commit.hash).startswith(name)


def _log(top: str, *arguments: str) -> list[Commit]:
    found = []
    for record in re.split(r"\0\0(?=[0-9a-f]{40,64}\0\d+ \d+\0)", _ask(top, *_LOG, _FORMAT, *arguments))[1:]:
        name, times, message, *files = record.split("\0")
        subject, _, body = message.partition("\n")
        authored, committed = (int(each) * 1000 for each in times.split())
        paths = tuple(filter(None, (each.lstrip("\n") for each in files)))
        found.append(Commit(name, subject, body, authored, committed, paths))
    return found


def _ask(directory: str, *arguments: str) -> str:
    """What git prints, which is nothing if it fails."""
    options = ("--no-optional-locks", "--literal-pathspecs")
    return git.output(directory, (*options, *arguments), "", _SECONDS, may_fail=True)
