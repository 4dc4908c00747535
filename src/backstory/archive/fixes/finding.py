"""Choosing among the fixes of past failures: one that has not failed since, and that suits the command at hand."""

from collections.abc import Callable, Iterator, Sequence

from backstory.archive.fixes import commands, errors, fix, tries
from backstory.archive.fixes.commands import Command
from backstory.archive.fixes.errors import Signature
from backstory.archive.fixes.fix import Fix
from backstory.model import Step
from backstory.store.archive import corrections, failures, sessions
from backstory.store.archive.failures import Failure
from backstory.store.archive.search import Filters
from backstory.store.database import Store

_MOST_FOLLOWED = 12
_STEPS_BEFORE = 8


def for_failure(
    store: Store, met: Sequence[Failure], line: str, command_line: str, is_known: Callable[[Failure], bool]
) -> Fix | None:
    """The latest fix that suits a command's failure with this telling line; None if the caller knows it already."""
    if not (command := commands.culprit(command_line, line)):
        return None
    for failure, found in _standing(store, met):
        if found.correction:
            if _is_about(found, errors.signature(line), command):
                return found
        elif _suits(found, errors.signature(line), command) and not _is_among(
            found, commands.in_line(command_line)
        ):
            return None if is_known(failure) else found
    return None


def latest(store: Store, met: Sequence[Failure]) -> Fix | None:
    return next((found for _, found in _standing(store, met)), None)


def of_step(store: Store, step: Step) -> Fix | None:
    """The fix of one failed step, whether or not it would be handed over, with the user's correction."""
    return _corrected(store, Failure(step.session, step.position, step.failure)) if step.failure else None


def _corrected(store: Store, failure: Failure) -> Fix | None:
    at = failure.position
    found = _fix_of(store, failure, failures.stretch(store, failure.session, at, at + fix.STEPS_FOLLOWED))
    return found and found._replace(correction=corrections.of(store, found.session, found.failed.step.id))


def _standing(store: Store, met: Sequence[Failure]) -> Iterator[tuple[Failure, Fix]]:
    """The user's own fixes of these failures, and then those that were found and that the user did not rule out.

    A wrong fix gets repeated, so a mark also holds for every other session that did the same.
    """
    marked = corrections.marked_among(store, met)
    wrong = [(failure, found) for failure in marked if (found := _corrected(store, failure))]
    yield from ((failure, found) for failure, found in wrong if found.correction and found.correction.text)
    for failure, found in _proven(store, met):
        if not any(found.does_the_same(each) for _, each in wrong):
            yield failure, found


def _proven(store: Store, met: Sequence[Failure]) -> Iterator[tuple[Failure, Fix]]:
    """The fixes of these failures that are safe to repeat and have not failed since, latest first."""
    unmended: list[list[Step]] = []  # what led up to each later failure
    for failure in met[:_MOST_FOLLOWED]:
        at = failure.position
        around = failures.stretch(store, failure.session, at - _STEPS_BEFORE, at + fix.STEPS_FOLLOWED)
        found = _fix_of(store, failure, around)
        if found and found.is_retry:  # the error goes away by itself, so an earlier fix proves nothing
            return
        if (
            found
            and not found.is_unsafe
            and not any(_was_tried(found, each) for each in unmended)
            and _still_runs(store, found)
        ):
            yield failure, found
        unmended.append([step for step in around if step.position <= at])


def _fix_of(store: Store, failure: Failure, around: Sequence[Step]) -> Fix | None:
    steps = [step for step in around if step.position >= failure.position]
    # It may have been purged just now.
    found = sessions.select(store, "WHERE number = ?", (failure.session,))
    return fix.following(found[0], steps) if steps and found else None


def _was_tried(found: Fix, steps: Sequence[Step]) -> bool:
    """Whether these steps, which end in the same error, had followed the fix."""
    later = [step for step in steps if step.at > found.passed.step.at]
    if not found.cures:
        return set(found.files) <= {path for step in later if fix.is_edit(step) for path in step.paths}
    return _is_among(found, [command for step in later for command in fix.commands_of(step)])


def _is_among(found: Fix, run: Sequence[Command]) -> bool:
    """Whether these commands do all that the fix did."""
    if found.is_reworded and found.passed.command.shape == found.failed.command.shape:
        return any(each.folder == found.passed.command.folder for each in run)
    return bool(found.cures) and {each.shape for each in found.cures} <= {each.shape for each in run}


def _still_runs(store: Store, found: Fix) -> bool:
    """False if one of the fix's own commands has failed since, and did not pass again in that session."""
    since = Filters(found.session.project, since=found.passed.step.at + 1)
    for cure in found.cures:
        for failure in failures.of_program(store, since, cure.program)[:_MOST_FOLLOWED]:
            if errors.is_ordinary(failure.line) or errors.place_in(failure.line):
                continue
            at = failure.position
            blamed = map(fix.culprit_of, failures.stretch(store, failure.session, at, at))
            if any(each and each.shape == cure.shape for each in blamed):
                later = failures.stretch(store, failure.session, at + 1, at + fix.STEPS_FOLLOWED)
                passed = (fix.commands_of(step) for step in later if step.failure is None)
                if not any(each.shape == cure.shape for own in passed for each in own):
                    return False
                break
    return True


def _suits(found: Fix, error: Signature, command: Command) -> bool:
    """Whether a fix applies to the error that this command has just met."""
    old = errors.signature(found.error)
    # What an error only repeats of its command, such as a branch, is to be replaced in the fix too.
    gone, new = (
        (one.words | one.names) - (other.words | other.names) - _repeated(its)
        for one, other, its in ((old, error, found.failed.command), (error, old, command))
    )
    if not errors.are_same(old, error):
        is_about_the_same = old.names == error.names and bool(old.names)
        if found.edits or found.is_reworded or ((gone or new) and not is_about_the_same):
            return False
    # A fix that names what the old error was about is of no use for another file or package.
    named = errors.signature(" ".join(word for each in found.cures for word in each.bare))
    if gone & (named.words | named.names):
        return False
    if found.is_reworded:
        return _has_the_fault(found, error, command)
    return _is_specific(error, command) and (not found.edits or old.names == error.names)


def _is_about(found: Fix, error: Signature, command: Command) -> bool:
    """Whether the user's words about a fix's error apply here, whatever they advise."""
    old = errors.signature(found.error)
    is_same = errors.are_same(old, error) or (bool(old.names) and old.names == error.names)
    return is_same and (_is_specific(error, command) or found.failed.command.head == command.head)


def _is_specific(error: Signature, command: Command) -> bool:
    """Whether an error says more than that its command failed."""
    is_missing = {"command", "not", "found"} <= error.words
    return bool(error.names or error.telling - (set() if is_missing else set(command.head)))


def _repeated(command: Command) -> frozenset[str]:
    operands = errors.signature(" ".join(command.operands))
    return operands.words | operands.names


def _has_the_fault(found: Fix, error: Signature, command: Command) -> bool:
    """Whether a command is wrong in the way that the fix reworded."""
    failed, passed = found.failed.command, found.passed.command
    if not tries.does_the_same(failed, passed):
        return failed.head == command.head
    dropped = failed.shape - passed.shape
    if failed.program != command.program:
        return False
    if failed.bare == passed.bare[-len(failed.bare) :] and failed.words != passed.words and not dropped:
        # A variable or a launcher in front of a program helps with any of its subcommands.
        return _is_specific(error, command) and not passed.shape - failed.shape <= command.shape
    if dropped:
        return dropped <= command.shape or any(map(error.has, dropped))
    return _is_specific(error, command) and (
        failed.head == command.head or failed.head[1:2] == command.head[1:2]
    )
