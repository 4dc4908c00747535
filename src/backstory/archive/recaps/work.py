"""What a session left behind, read from its actions: a branch, edited files, commits and pull requests."""

import posixpath
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from backstory.store.archive.outline import Deed

_NAMES_BRANCH = (
    r"(?:^|[;&|\n] *)git (?:-C \S+ )?(?:(?:checkout|switch|worktree add)(?: [^\s;&|]+){0,2}? -[bBcC]"
    r"|push (?:-u|--set-upstream) \w+) [\"']?(?!HEAD\b)(\w[\w./+@-]*)(?![^\s;&|\"'])"
)
# Git joins a trailer to the subject when no blank line parts them.
_TRAILER = r"(?<=\S) (?:[A-Z][a-z]+(?:-\w+)+: [0-9a-f]{8,}|[A-Z][\w-]+-[Bb]y: .*)$"
# Agents keep worktrees in `.worktrees/NAME` or `.claude/worktrees/NAME`, or beside the checkout.
_TOP = r"(?:/\.\w+/|/\.|[._-]+)worktrees/[^/]+/|/"
_ENTERS = r"(?:(?:^|[;&|(\n] *)cd|\bgit -C) +[\"']?([^\s;&|\"']+)"
_TEMPORARY = r"(?i)(?:/private)?(?:/var)?/(?:tmp|folders)(?:/|$)|\$\{?(?:tmp|temp)|\$\(mktemp"
_COMMITS_A_COMMAND = 5


def in_project(deeds: Iterable[Deed], cwd: str | None, checkouts: Iterable[str]) -> list[Deed]:
    """The deeds without commands run outside the project, and without the commits of scratch repositories."""
    cwd = _slashed(cwd or "")
    roots = [*map(_slashed, checkouts), cwd]
    kept, scratch_until = [], -1
    for deed in deeds:
        if not deed.form and not deed.paths:
            folder = _folder_outside(deed.text, cwd, roots)
            is_scratch = folder and (
                re.match(_TEMPORARY, folder) or "git init" in deed.text or "mktemp" in deed.text
            )
            scratch_until = deed.position + _COMMITS_A_COMMAND if is_scratch else -1
            if folder:
                continue
        if deed.form != "commit" or deed.position > scratch_until:
            kept.append(deed)
    return kept


def _folder_outside(command: str, cwd: str, roots: Sequence[str]) -> str | None:
    """The folder that a command moves to, if that is known to lie outside the project."""
    if not cwd or not ("cd " in command or "-C " in command):
        return None
    folder = cwd
    for name in map(_slashed, re.findall(_ENTERS, command.partition("<<")[0])):
        if name.startswith(("$", "~")):
            return name if re.match(_TEMPORARY, name) or "mktemp" in command else None
        folder = posixpath.normpath(name if name[1:2] == ":" else posixpath.join(folder, name))
    # A folder such as `kiln-pr7` beside `kiln` is most likely a worktree.
    return None if any(root and folder.startswith(root) for root in roots) else folder


def branch(deeds: Sequence[Deed]) -> str | None:
    """The last branch that was made or published."""
    for deed in reversed(deeds):
        if not deed.form and (found := branches_in(deed.text)):
            return found[-1]
    return None


def branches_in(command: str) -> list[str]:
    """The branches that a command line makes or publishes."""
    return re.findall(_NAMES_BRANCH, command) if re.search(r" -[bBcCu] |upstream", command) else []


def files(deeds: Iterable[Deed], cwd: str | None, checkouts: Iterable[str]) -> list[str]:
    """The edited files that lie in the project, relative to their checkout, the most edited first."""
    cwd = _slashed(cwd or "")
    # The deepest checkout is a file's own. The session's folder serves where none is known.
    roots = [*sorted(map(_slashed, checkouts), key=len, reverse=True), cwd]
    edits: Counter[str] = Counter()
    for path, count in Counter(path for deed in deeds for path in (deed.paths or "").splitlines()).items():
        whole = _slashed(path)
        whole = posixpath.normpath(whole if whole[1:2] == ":" else posixpath.join(cwd, whole))
        if relative := _relative(whole, roots):
            edits[relative] += count
        elif not cwd and not posixpath.isabs(whole):
            edits[whole] += count
    return [path for path, _ in edits.most_common() if not path.startswith(".git/")]


def busiest(edits: Sequence[int], prompts: Sequence[int]) -> list[int]:
    """The longest run of edits with no prompt between them. All are positions, in order."""
    runs = [list(run) for _, run in groupby(edits, lambda position: bisect(prompts, position))]
    return max(reversed(runs), key=len, default=[])


def _slashed(path: str) -> str:
    return path.replace("\\", "/").rstrip("/")


def commits(deeds: Iterable[Deed]) -> list[str]:
    """Each commit's hash and subject, in order. An amended commit is there once, with its last hash."""
    lines = (re.sub(_TRAILER, "", deed.text) for deed in deeds if deed.form == "commit")
    return list({line.partition(" ")[2]: line for line in lines}.values())


def pull_requests(deeds: Iterable[Deed]) -> list[str]:
    return list(dict.fromkeys(deed.text for deed in deeds if deed.form == "pull_request"))


def is_below_the_top(cwd: str | None, checkouts: Iterable[str]) -> bool:
    """Whether a folder is a part of a checkout, and not the top of one or of a worktree."""
    folder = _slashed(cwd or "") + "/"
    return bool(_relative(folder, sorted(map(_slashed, checkouts), key=len, reverse=True)))


def _relative(path: str, roots: Iterable[str]) -> str | None:
    """A path from the top of the first root that holds it, or of a worktree in or beside that root."""
    for root in filter(None, roots):
        if path.startswith(root) and (top := re.match(_TOP, path[len(root) :])):
            return path[len(root) + top.end() :]
    return None
