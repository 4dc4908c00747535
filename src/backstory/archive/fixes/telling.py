"""A fix as a few short parts, which hooks, searches and pages all show alike."""

import shlex
from typing import NamedTuple

from backstory.archive.fixes.fix import Fix, Run
from backstory.projects.identity import seen_from
from backstory.text.clean import one_line

_TEXT_CHARS = 40  # of a message or a script in a command that is too long


class Part(NamedTuple):
    step: str  # its id
    verb: str
    text: str
    mark: str = "`"  # what goes around the text in a line: a command's backticks, or quotation marks

    @property
    def quoted(self) -> str:
        return f"{self.mark}{self.text}{self.mark}"


def parts(fix: Fix, chars: int = 400) -> list[Part]:
    """What failed, what was run and edited in order, what passed, and the agent's explanation.

    Of a fix that the user corrected, only what failed is told, and then the user's words, whole.
    """

    def of_run(run: Run, verb: str) -> Part:
        return Part(run.step.id, verb, _shown(fix, run, chars))

    if fix.correction:
        return [
            of_run(fix.failed, "failed"),
            Part(fix.failed.step.id, "the user's fix", fix.correction.text, '"'),
        ]
    done = {
        run.step.position: of_run(run, "the user ran" if run.step.form else "ran")
        for run in fix.remedies
        if run.step is not fix.passed.step
    }
    if fix.edits:
        files = ", ".join(seen_from(fix.session.cwd, path) for path in fix.files)
        done[fix.edits[0].position] = Part(fix.edits[0].id, "edited", one_line(files, chars), "")
    found = [
        of_run(fix.failed, "failed"),
        *(done[position] for position in sorted(done)),
        of_run(fix.passed, "then passed" if fix.is_sure else "then ran again"),
    ]
    if said := fix.explanation:
        found.append(Part(said.turn, f"{fix.session.agent} said", one_line(said.text, chars + 60), '"'))
    return found


def remedy(fix: Fix, chars: int) -> list[Part]:
    """Only the parts that made the difference. The command that passed is one if it was changed or added to."""
    _, *told = parts(fix._replace(explanation=None), chars)
    is_changed = fix.is_reworded or any(run.step is fix.passed.step for run in fix.remedies)
    return told if fix.correction or is_changed else told[:-1]


def _shown(fix: Fix, run: Run, chars: int) -> str:
    """The whole command line if it is short, and otherwise those of its commands that are part of the fix."""
    line = run.step.text.removeprefix(f"cd {fix.session.cwd} && ")
    if len(line) > chars or "\n" in line:
        own = dict.fromkeys(each.command.words for each in (*fix.remedies, run) if each.step is run.step)
        line = " && ".join(
            shlex.join(one_line(word, _TEXT_CHARS) if " " in word else word for word in words)
            for words in own
        )
    return one_line(line, chars)
