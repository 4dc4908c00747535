"""Following a session from a failed command to its passing, and telling what made the difference."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backstory.archive.fixes import commands, errors, tries
from backstory.archive.fixes.commands import Command
from backstory.archive.fixes.explanation import explanation
from backstory.archive.recaps import checks
from backstory.archive.recaps.quotation import Quotation
from backstory.model import Session, Step
from backstory.projects.identity import seen_from
from backstory.store.archive.corrections import Correction
from backstory.store.archive.steps import EDITING
from backstory.text import times

STEPS_FOLLOWED = 80

# With more than so many, nobody can tell which of them was the fix.
_MOST_REMEDIES, _MOST_FILES = 4, 3
_MOST_PROMPTS = 2
# A command that is mended is tried again at once.
_PROMPTLY = 4
_RUNNING = 600_000  # for so many milliseconds, a log's last call may still be waiting for its result
_NOT_SHELLS = ("agent", "task", "todo", "plan", "skill", "search", "grep", "glob", "fetch", "mcp", "stdin")
_SOURCE = re.compile(
    r".*(?<!config)(?<!conftest)\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|php|c|cc|cpp|cs|h)"
)
_TEST = re.compile(r"(?:^|[/_.])(?:test|spec)[_.][^/]*$")
# What is done along the way in any session, and mends no error.
_ROUTINE = {("git", "add"), ("git", "commit"), ("git", "push"), ("git", "branch")}
_POSTING = ("--title", "--body", "--description", "--message")


class Run(NamedTuple):
    step: Step
    command: Command


class Fix(NamedTuple):
    session: Session
    failed: Run
    remedies: tuple[Run, ...]  # the commands that were run in between, and changed something
    edits: tuple[Step, ...]
    passed: Run
    is_reworded: bool  # the command itself was changed
    explanation: Quotation | None = None
    correction: Correction | None = None  # the user marked it as wrong

    @property
    def error(self) -> str:
        return self.failed.step.failure or ""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(path for step in self.edits for path in step.paths))

    @property
    def is_retry(self) -> bool:
        """Whether the command simply passed the next time."""
        return not (self.remedies or self.edits or self.is_reworded)

    @property
    def is_sure(self) -> bool:
        """False where a pipe hides how the last try ended, and only the agent's moving on shows that it passed."""
        return not _is_hidden(self.passed.step, self.failed.step)

    @property
    def is_unsafe(self) -> bool:
        """Whether its command lines add a command that was right only that once."""
        added = {each for run in (*self.remedies, self.passed) for each in commands_of(run.step)}
        return any(each.is_unsafe_to_repeat for each in added.difference(commands_of(self.failed.step)))

    @property
    def cures(self) -> list[Command]:
        """The commands that someone who follows this fix would run."""
        return [run.command for run in (*self.remedies, *[self.passed] * self.is_reworded)]

    def does_the_same(self, other: "Fix") -> bool:
        """Whether both run the same commands and edit the same files, in whichever checkout."""
        own, others = (
            (
                {cure.shape for cure in each.cures},
                {seen_from(each.session.cwd, path) for path in each.files},
            )
            for each in (self, other)
        )
        return own == others


def commands_of(step: Step) -> tuple[Command, ...]:
    """Empty unless the step is a command line, the agent's or the user's."""
    tool = (step.tool or "").lower()
    is_run = step.role == "action" and not (
        step.paths or step.form or any(each in tool for each in _NOT_SHELLS)
    )
    return commands.in_line(step.text) if is_run or step.form == "shell" else ()


def culprit_of(step: Step) -> Command | None:
    return commands.culprit(step.text, step.failure or "") if commands_of(step) else None


def is_edit(step: Step) -> bool:
    """Whether a step changed a file other than prose."""
    is_editing = any(verb in (step.tool or "").lower() for verb in EDITING)
    return is_editing and step.failure is None and not all(path.endswith(".md") for path in step.paths)


def following(session: Session, steps: Sequence[Step]) -> Fix | None:
    """The fix of the first step's failure. None if the command never passed, or it is unclear why it did."""
    if not (culprit := culprit_of(steps[0])):
        return None
    failed, later = Run(steps[0], culprit), _informed(steps)
    if not (again := _tries(failed, later)):
        return None
    # Once the command fails in another way, this error is behind it.
    between = [step for step in later if step.position <= again[0].step.position]
    remedies, edits = _remedies(failed, again[0], between), tuple(filter(is_edit, between))
    is_reworded = _is_reworded(session, failed, again[-1], has_other_cause=bool(remedies or edits))
    fix = Fix(session, failed, remedies, edits, again[-1], is_reworded)
    fix = fix._replace(explanation=explanation(fix.error, fix.cures, later, fix.passed.step))
    return fix if _is_clear(fix, later) and not _is_ordinary_work(fix) else None


def _informed(steps: Sequence[Step]) -> list[Step]:
    """The steps after the first, without calls that were started beside it, and without one that may still run."""
    first, *later = steps
    if (
        later
        and later[-1].role == "action"
        and later[-1].failure is None
        and times.now() - later[-1].at < _RUNNING
    ):
        later.pop()
    has_times = steps[-1].at != first.at
    return [step for step in later if not (has_times and step.at == first.at and step.role == "action")]


def _tries(failed: Run, later: Sequence[Step]) -> list[Run]:
    """The further tries of a command, up to the first that passed. Empty if none did, or the error came again.

    Failing that, another command that got round the error, or else a last try whose outcome is hidden.
    """
    found: list[Run] = []
    way_round: list[Run] = []
    unsure: list[Run] = []
    prompts, error = 0, errors.signature(failed.step.failure or "")
    for count, step in enumerate(later):
        prompts += step.role == "user" and not step.form
        if prompts > _MOST_PROMPTS:
            break
        own = commands_of(step) if step.role == "action" else ()
        again = [Run(step, each) for each in own if tries.is_try(failed.command, each, error)][-1:]
        if again and step.failure is not None:
            if errors.are_same(error, errors.signature(step.failure)):
                return []
            found, unsure = found + again, []
        elif _is_hidden(step, failed.step):
            unsure = again or unsure
        elif again:
            return (
                way_round if way_round and again[0].command.shape != failed.command.shape else found + again
            )
        elif not way_round and count <= _PROMPTLY and error.telling and step.failure is None:
            way_round = [Run(step, each) for each in own if tries.is_way_round(failed.command, each)][:1]
    return way_round or (unsure and found + unsure)


def _is_hidden(step: Step, failed: Step) -> bool:
    """Whether a step may have failed unseen, behind a pipe that the first try did not have."""
    return step.role == "action" and tries.hides_failure(step.text) and not tries.hides_failure(failed.text)


def _remedies(failed: Run, again: Run, between: Sequence[Step]) -> tuple[Run, ...]:
    before = {each.shape for each in commands_of(failed.step)}
    found: dict[frozenset[str], Run] = {}
    for step in between:
        own = commands_of(step)
        if step is again.step:
            own = own[: own.index(again.command)]
        elif step.failure is not None:
            continue
        for command in own:
            if command.shape not in before and _may_mend(command, failed.command):
                found.setdefault(command.shape, Run(step, command))
    return tuple(found.values())


def _may_mend(command: Command, failed: Command) -> bool:
    if command.mends:
        return True
    is_routine = command.head[:2] in _ROUTINE or command.purposes - {checks.BUILD}
    is_post = any(word.startswith(_POSTING) for word in command.arguments)
    return command.changes_something and not (is_routine or is_post or tries.does_the_same(failed, command))


def _is_reworded(session: Session, failed: Run, passed: Run, *, has_other_cause: bool) -> bool:
    folders = {each.command.folder if each.command.folder != session.cwd else "" for each in (failed, passed)}
    changed = failed.command.shape ^ passed.command.shape
    if not has_other_cause:
        return bool(changed) or len(folders) > 1
    return any(map(errors.signature(failed.step.failure or "").has, changed)) or (
        bool(changed) and not failed.command.purposes
    )


def _is_clear(fix: Fix, steps: Sequence[Step]) -> bool:
    if len(fix.remedies) > _MOST_REMEDIES or len(fix.files) > _MOST_FILES:
        return False
    if not fix.is_sure and (fix.is_reworded or fix.is_retry or not fix.explanation):
        return False
    if fix.is_retry:  # unless it was changed in a way that cannot be told, as in its quoting
        return fix.failed.step.text in fix.passed.step.text or fix.passed.step.text in fix.failed.step.text
    waited = sum(bool(commands_of(step)) for step in steps if step.position < fix.passed.step.position)
    return not fix.is_reworded or waited <= 2 * _PROMPTLY


def _is_ordinary_work(fix: Fix) -> bool:
    """Mending the code that a compiler, linter or test complains of teaches nothing for the next time."""
    scripts = (
        word for run in fix.remedies for word in run.command.words if run.command.writes or " " in word
    )
    if (place := errors.place_in(fix.error)) and any(place in each for each in (*fix.files, *scripts)):
        return True
    if (
        not fix.files
        or not all(map(_SOURCE.fullmatch, fix.files))
        or not all(each.mends for each in fix.cures)
    ):
        return False
    is_checking = checks.LINT in fix.failed.command.purposes or fix.failed.command.program == "git"
    return not fix.explanation or is_checking or all(map(_TEST.search, fix.files))
