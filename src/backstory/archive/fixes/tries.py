"""Whether a command is a new try at what another one failed to do, and not the start of something else."""

import posixpath
import re

from backstory.archive.fixes.commands import Command
from backstory.archive.fixes.errors import Signature

_HIDDEN_STATUS = re.compile(r"\|\|?\s*(?:tail|head|grep|rg|tee|sed|cat|true|echo)\b|;\s*echo\b")
_INLINE_CODE = frozenset(("-c", "-e", "-p", "--eval", "-"))


def hides_failure(line: str) -> bool:
    """Whether a line may end well although its command failed, as `make | tail` does."""
    return bool(_HIDDEN_STATUS.search(line)) and "pipefail" not in line


def does_the_same(failed: Command, later: Command) -> bool:
    """Whether both are the same command, be it with other arguments or another launcher."""
    if later.is_idle or (later.asks_for_help and not failed.asks_for_help):
        return False
    if failed.shape <= later.shape:
        return True
    if failed.program != later.program:
        return len(failed.bare) > 1 and failed.bare[1:] in (later.bare[1:], later.bare[2:])
    size = min(len(failed.head), len(later.head))
    if size > 1 or len(failed.head) != len(later.head):
        return size > 1 and failed.head[:size] == later.head[:size]
    # With no subcommand, a program is known by what it runs on, as an interpreter is by its script.
    first = {posixpath.basename(each) for each in failed.operands[:1]}
    return bool(failed.purposes & later.purposes) or first <= set(map(posixpath.basename, later.operands))


def is_try(failed: Command, later: Command, error: Signature) -> bool:
    """Whether it is also aimed at the same thing: not at fewer tests, another branch or another script."""
    if not does_the_same(failed, later) or later.mends != failed.mends:
        return False
    if not _INLINE_CODE.isdisjoint(failed.bare[1:3]) and not set(failed.bare[1:]) <= set(later.bare):
        return False
    if not {word for word in failed.operands if word.isdigit()} <= set(later.operands):
        return False
    dropped, added = failed.shape - later.shape, later.shape - failed.shape
    lost = {
        each for each in dropped if not error.has(each) and not any(_resembles(each, new) for new in added)
    }
    flags = {each for each in lost if each.startswith("-")}
    aims = later.targets - failed.targets
    if failed.purposes and not dropped & failed.targets and any("/" in each or "." in each for each in aims):
        return failed.program != later.program
    return not (lost & failed.targets and aims) and (len(flags) <= 1 or bool(failed.purposes))


def _resembles(old: str, new: str) -> bool:
    """Whether one word is the other's path from another place, or its list with fewer items."""
    is_shorter = "," in old and set(new.split(",")) <= set(old.split(","))
    return (
        is_shorter
        or new.startswith((f"{old}?", f"{old}:"))
        or posixpath.basename(old) == posixpath.basename(new)
    )


def is_way_round(failed: Command, later: Command) -> bool:
    """Whether another subcommand of the same program changes the same thing, which is known by its number."""
    return (
        failed.program == later.program
        and failed.head != later.head
        and failed.changes_something
        and later.changes_something
        and any(word.startswith("-") for word in later.bare)
        and bool(_numbers(failed) & _numbers(later))
    )


def _numbers(command: Command) -> set[str]:
    return {part for word in command.operands for part in word.split("/") if part.isdigit() and len(part) > 1}
