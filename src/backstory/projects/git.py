"""Asking git, and SSH's configuration, what identifies a repository."""

import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from backstory.projects import identity, remotes
from backstory.system import programs
from backstory.system.paths import real

_SECONDS = 3
_HOOK_SECONDS = 0.2


class Identity(NamedTuple):
    """What a repository says about itself."""

    remote: str | None = None
    root_commit: str | None = None
    written_remote: str | None = None  # before an alias in it was looked up
    birth: str | None = None  # stays the same when this very clone is moved, and no copy has it
    worktrees: tuple[str, ...] = ()


def inspect(git_dir: str) -> Identity | None:
    """The repository's identity, or None if git cannot be run or does not answer."""
    try:
        url = _remote_url(git_dir)
        # A shallow clone's oldest commit is not its first.
        shallow = os.path.exists(os.path.join(git_dir, "shallow"))
        roots = (
            [] if shallow else _git(git_dir, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
        )
        remote, written = (_resolved(git_dir, url), remotes.normal_remote(url)) if url else (None, None)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return Identity(remote, roots[-1] if roots else None, written, _birth(git_dir), _worktrees(git_dir))


def uncommitted(checkout: str, paths: Sequence[str]) -> set[str]:
    """Those of the paths that are changed or new in a working tree; none, if git does not answer at once."""
    options = ("--no-optional-locks", "--literal-pathspecs", "status", "--porcelain", "-z")
    scope = ("--untracked-files=all", "--no-renames", "--ignore-submodules", "--", *paths)
    try:
        listed = output(checkout, (*options, *scope), "", _HOOK_SECONDS)
    except OSError:
        return set()
    return {line[3:] for line in listed.split("\0") if line}


def _remote_url(git_dir: str) -> str | None:
    """The URL of `origin`, or else of the first remote, with `upstream` last."""
    lines = _git(
        git_dir, "config", "--file", os.path.join(git_dir, "config"), "--get-regexp", r"^remote\..*\.url$"
    )
    urls = dict(line.partition(" ")[::2] for line in lines)
    first = min(urls, key=lambda key: (key != "remote.origin.url", key == "remote.upstream.url"), default="")
    return urls.get(first)


def _resolved(git_dir: str, url: str) -> str:
    """The remote, with a host that is only a short name of git's or SSH's looked up."""
    if (alias := remotes.possible_alias(url)) and "." not in alias:
        # Only for short names: `insteadOf` also sends real hosts to mirrors, which differ between devices.
        url = next(iter(_git(git_dir, "ls-remote", "--get-url", "--", url)), url)
    config = os.path.expanduser(os.path.join("~", ".ssh", "config"))
    if (alias := remotes.possible_alias(url)) and os.path.isfile(config):
        with suppress(FileNotFoundError):  # SSH is not installed
            for line in _run("ssh", "-G", "-F", config, "-o", "CanonicalizeHostname=no", "--", alias):
                if line.startswith("hostname "):
                    return remotes.with_real_host(url, alias, line.removeprefix("hostname "))
    return remotes.normal_remote(url)


def _birth(git_dir: str) -> str | None:
    """Git writes this file once, when it makes the repository."""
    with suppress(OSError):
        stat = os.stat(os.path.join(git_dir, "description"))
        return f"{stat.st_ino}:{stat.st_mtime_ns}"
    return None


def _worktrees(git_dir: str) -> tuple[str, ...]:
    with suppress(OSError), os.scandir(os.path.join(git_dir, "worktrees")) as found:
        links = [
            os.path.join(each.path, identity.first_line(os.path.join(each.path, "gitdir"))) for each in found
        ]
        return tuple(os.path.dirname(real(link)) for link in links)
    return ()


def _git(git_dir: str, *arguments: str) -> list[str]:
    return _run("git", "--git-dir", git_dir, *arguments)


def output(
    checkout: str, arguments: Sequence[str], stdin: str, seconds: float, *, may_fail: bool = False
) -> str:
    """What git prints in a checkout. Raises OSError if it takes longer than `seconds`, or fails."""
    # A partial clone would fetch what it lacks, and a file monitor is a program that the repository names.
    options = ("-C", checkout, "-c", "protocol.allow=never", "-c", "core.fsmonitor=false")
    try:
        done = _process("git", (*options, *arguments), stdin, max(seconds, 0))
    except subprocess.TimeoutExpired:
        raise TimeoutError("git took too long.") from None
    if done.returncode and not may_fail:
        raise OSError(f"git ended with status {done.returncode}.")
    return done.stdout.decode("utf-8", "replace")


def _run(name: str, *arguments: str) -> list[str]:
    return _process(name, arguments, "", _SECONDS).stdout.decode("utf-8", "replace").splitlines()


def _process(
    name: str, arguments: Sequence[str], stdin: str, seconds: float
) -> subprocess.CompletedProcess[bytes]:
    # An agent started from the desktop may have no PATH, and one started from a git hook has GIT_ variables.
    if not (program := programs.find(name, os.environ) or programs.find(name, {"PATH": os.defpath})):
        raise FileNotFoundError(f"{name} is not installed.")
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    return subprocess.run(
        [program, *arguments],
        env=env,
        input=stdin.encode(),
        capture_output=True,
        timeout=seconds,
        check=False,
    )
