"""The failure that a session left open."""

from collections.abc import Sequence

from backstory.archive.recaps.quotation import Quotation
from backstory.model import Step


def still_open(last: Sequence[Step]) -> Quotation | None:
    """A failed check with no later one of its kind that passed, or a failure that was the very last step."""
    if not any(step.failure for step in last):
        return None
    from backstory.archive.recaps import checks

    passed: set[str] = set()
    for step in reversed(last):
        if step.role != "action" or step.form or not step.text:
            continue
        purposes = {check.purpose for check in checks.in_line(step.text)}
        if step.failure is None:
            passed |= purposes
            if checks.TEST in purposes:
                passed.add(checks.BUILD)
        elif step.failure and (step is last[-1] or (purposes and not purposes & passed)):
            return Quotation(step.id, step.failure, step.at, step.text)
    return None
