"""Project identity: what a directory's git repository says about it, and which known project that makes it."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

_GIT_SECONDS = 3
_URL = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/]*@)?([^/:@]+)(?::\d+(?=/))?[:/]+([^?#]*)", re.IGNORECASE)


class Place(NamedTuple):
    """A repository's main folder or, outside git, a directory."""

    path: str
    git_dir: str | None = None
    stamp: str = ""  # changes with the repository's remotes, and when another repository takes its place


class Identity(NamedTuple):
    remote: str | None = None
    root_commit: str | None = None


class Checkout(NamedTuple):
    """A place as it was last seen, and the project it was found to be."""

    project: str
    path: str
    remote: str | None
    root_commit: str | None
    local: bool  # on this device


def locate(directory: str) -> Place:
    """Starts no process, since every hook asks."""
    if not os.path.isabs(directory) or "\0" in directory:
        return Place(directory)  # from another system's log
    start = current = os.path.realpath(directory)
    # A repository of dotfiles does not make everything below the home folder one project.
    home = os.path.realpath(os.path.expanduser("~"))
    while not (git_dir := _git_dir(current)):
        if current == (current := os.path.dirname(current)) or current == home:
            return Place(start)
    config = os.stat(os.path.join(git_dir, "config"))
    # A worktree belongs to the folder that holds the shared .git; a submodule or bare clone has none.
    root = os.path.dirname(git_dir) if os.path.basename(git_dir) == ".git" else current
    return Place(root, git_dir, f"{config.st_ino}:{config.st_mtime_ns}")


def _git_dir(directory: str) -> str | None:
    found = os.path.join(directory, ".git")
    if os.path.isfile(found):
        found = os.path.join(directory, _first_line(found).removeprefix("gitdir:").strip())
        found = os.path.realpath(os.path.join(found, _first_line(os.path.join(found, "commondir"))))
    return found if os.path.isfile(os.path.join(found, "config")) else None


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""


def inspect(git_dir: str) -> Identity | None:
    """Asks git. None if it cannot be run or does not answer."""
    remotes = _git(
        git_dir, "config", "--file", os.path.join(git_dir, "config"), "--get-regexp", r"^remote\..*\.url$"
    )
    if remotes is None:
        return None
    urls = dict(line.partition(" ")[::2] for line in remotes)
    url = urls.get("remote.origin.url") or next(iter(urls.values()), None)
    # A shallow clone's oldest commit is not its first.
    shallow = os.path.exists(os.path.join(git_dir, "shallow"))
    roots = None if shallow else _git(git_dir, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    return Identity(normal_remote(url) if url else None, roots[-1] if roots else None)


def _git(git_dir: str, *arguments: str) -> list[str] | None:
    import shutil
    import subprocess

    # An agent started from the desktop may have no PATH, and one started from a git hook has GIT_ variables.
    program = shutil.which("git") or shutil.which("git", path=os.defpath) or "git"
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = [program, "--git-dir", git_dir, *arguments]
    try:
        done = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode("utf-8", "replace").splitlines()


def normal_remote(url: str) -> str:
    """One spelling for a remote over SSH or HTTPS, without credentials."""
    url = url.strip().removeprefix("file://")
    if match := _URL.match(url):
        url = f"{match[1]}/{match[2]}".lower()
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def recognise(path: str, identity: Identity, known: Sequence[Checkout]) -> list[str]:
    """The projects that this place is. With none it is new; several are one and the same.

    `known` holds, newest first, all checkouts of each project that shares its path, remote or root commit.
    """
    if not identity.remote or identity.remote.startswith(".."):
        identity = identity._replace(remote=None)
    found = [each.project for each in known if identity.remote and each.remote == identity.remote][:1]
    before = next((each for each in known if each.local and each.path == path), None)
    if before and _continues(before, identity, known):
        found.append(before.project)
    if not found and identity.root_commit:
        # A template gives unrelated repositories one root commit, so it only identifies one that has moved.
        stayed = {each.project for each in known if each.local and each.path != path and _git_dir(each.path)}
        found = [
            each.project
            for each in known
            if each.root_commit == identity.root_commit
            and each.project not in stayed
            and not (each.remote and identity.remote)
        ][:1]
    return list(dict.fromkeys(found))


def _continues(before: Checkout, identity: Identity, known: Sequence[Checkout]) -> bool:
    """Whether the folder still holds the project that it held before."""
    both_rooted = before.root_commit and identity.root_commit
    if not (before.remote and identity.remote):
        # Amending the first commit changes it, so without a remote to go by, the folder decides.
        return not (
            both_rooted and before.root_commit != identity.root_commit and (before.remote or identity.remote)
        )
    if before.remote == identity.remote:
        return True
    if not both_rooted or before.root_commit != identity.root_commit:
        return False
    # The remote changed. If another checkout went its own way from the same remote, that was a template.
    remotes = {each.remote for each in known if each.project == before.project and each.path != before.path}
    return remotes <= {before.remote, identity.remote, None}
