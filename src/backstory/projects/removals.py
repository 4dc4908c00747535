"""Asking git whether a missing path was once in a checkout, and where it went.

Searching a history is slow, so each answer is kept until a commit touches that path. The file that keeps them
holds only checksums and commit ids.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from backstory.projects import identity

_MOST_CHECKOUTS = 50
_MOST_RENAMES = 8
_PATHS_AT_ONCE = 100


class Removal(NamedTuple):
    moved_to: str | None
    at: int | None  # the time of the commit, in seconds; None if the removal is not committed


class Checkout:
    """One worktree, which is asked about until `deadline`, a value of `time.monotonic`."""

    def __init__(self, root: str, home: str, deadline: float) -> None:
        self._root, self._deadline = root, deadline
        self._file = os.path.join(home, "paths.json")
        self._head = self._stamp = ""
        self._last: dict[str, str] = {}  # by a path's key, the last commit that touched it, or ""

    def removals(self, paths: Iterable[str]) -> dict[str, Removal]:
        """Those of the paths that the checkout once had, as far as git can tell in time."""
        missing = [path for path in dict.fromkeys(paths) if not self._has(path)]
        found: dict[str, Removal] = {}
        if not missing:
            return found
        kept = self._read()
        before = kept.pop(_key(self._root), ["", "", {}])
        self._head, self._stamp, self._last = before[0], before[1], dict(before[2])
        with suppress(OSError):  # git is missing, or too slow
            self._catch_up()
            self._look_up(missing)
            for path in missing:
                if self._last[_key(path)] and (removal := self._removal(path, _MOST_RENAMES)):
                    found[path] = removal
        if (after := [self._head, self._stamp, self._last]) != before:
            self._write(dict(list(kept.items())[1 - _MOST_CHECKOUTS :]) | {_key(self._root): after})
        return found

    def _has(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._root, path))

    def _catch_up(self) -> None:
        """Drops the answers about paths that commits have touched since."""
        if (stamp := _head_stamp(self._root)) and stamp == self._stamp:
            return
        head = self._git("rev-parse", "--verify", "HEAD").strip()
        known, self._last = self._last, {}
        old, self._head, self._stamp = self._head, head, stamp
        if known and old != head:
            commits = self._git("rev-list", f"{old}...{head}", "--")
            names = self._git("diff-tree", "--stdin", "-t", "-z", "--root", "--name-only", stdin=commits)
            for name in names.split("\0"):
                known.pop(_key(name), None)
        self._last = known

    def _look_up(self, paths: Sequence[str]) -> None:
        """Most such names were never in the repository, which one search shows for many."""
        if not (paths := [path for path in paths if _key(path) not in self._last]):
            return
        if len(paths) <= _PATHS_AT_ONCE:
            commit = self._git("--literal-pathspecs", "rev-list", "-1", self._head, "--", *paths).strip()
            if len(paths) == 1 or not commit:
                self._last |= dict.fromkeys(map(_key, paths), commit)
                return
        self._look_up(paths[: len(paths) // 2])
        self._look_up(paths[len(paths) // 2 :])

    def _removal(self, path: str, renames: int) -> Removal | None:
        self._look_up([path])
        if not (commit := self._last[_key(path)]):
            return None
        shown = self._git("diff-tree", "-r", "-z", "-M", "--name-status", "--format=%ct", commit)
        at, _, changes = shown.partition("\0")
        targets = _targets(path, changes.lstrip("\n"))
        if not targets:  # the last commit still has it
            if self._git("--literal-pathspecs", "ls-files", "-t", "--", path).startswith("S"):
                return None  # outside a sparse checkout
            at, targets = (
                "",
                _targets(path, self._git("diff-index", "-z", "-M", "--name-status", "--cached", "HEAD")),
            )
        if self._git("check-ignore", "--", path, f"{path}/", may_fail=True):
            return None  # such as build output or .env, which comes and goes
        target = max(filter(None, targets), key=targets.count, default=None)
        if target and not self._has(target):
            further = self._removal(target, renames - 1) if renames else None
            target = further.moved_to if further else None
        return Removal(target, int(at) if at.isdecimal() else None)

    def _git(self, *arguments: str, stdin: str = "", may_fail: bool = False) -> str:
        from backstory.projects import git  # slow to import, and seldom needed

        return git.output(self._root, arguments, stdin, self._deadline - time.monotonic(), may_fail=may_fail)

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError), open(self._file, "rb") as file:
            return dict(json.load(file))
        return {}

    def _write(self, kept: dict[str, Any]) -> None:
        # A reader that meets half of the file only asks git again.
        with (
            suppress(OSError),
            open(os.open(self._file, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600), "wb") as file,
        ):
            file.write(json.dumps(kept).encode())


def _targets(path: str, changes: str) -> list[str]:
    """For each removal of the file, or of one in the folder: the path's new name, or "" if it has none."""
    fields, found = iter(changes.split("\0")), []
    for status, old in zip(fields, fields, strict=False):
        new = next(fields, "") if status.startswith("R") else ""
        if status.startswith(("R", "D")) and f"{old}/".startswith(f"{path}/"):
            rest = old.removeprefix(path)
            found.append(new.removesuffix(rest) if new.endswith(rest) else "")
    return found[:1000]


def _head_stamp(root: str) -> str:
    """A value that changes whenever HEAD moves; empty if git keeps no log of that."""
    own = os.path.join(root, ".git")
    if os.path.isfile(own):
        own = os.path.join(root, identity.first_line(own).removeprefix("gitdir:").strip())
    with suppress(OSError):
        stat = os.stat(os.path.join(own, "logs", "HEAD"))
        return f"{stat.st_mtime_ns}:{stat.st_size}"
    return ""


def _key(path: str) -> str:
    return f"{zlib.crc32(path.encode('utf-8', 'replace')):x}"
