"""A project's known fixes: those that an agent would be given, and those that the user marked as wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.archive.fixes import candidates, errors, finding, fix
from backstory.archive.fixes.fix import Fix
from backstory.model import Step
from backstory.store.database import Store
from backstory.store.listings import project_work

_FAILURES_READ = 300


class Known(NamedTuple):
    fixes: list[Fix]  # the latest first
    stopped_at: Step | None  # the last failure that was looked at, if there are earlier ones


def in_project(store: Store, project: str, *, most: int, effort: int, after: Sequence[int] = ()) -> Known:
    """At most so many fixes, among the failures after a `project_work.place_of`.

    No fix is stored, so it also stops once it has followed up `effort` failures.
    """
    failed = project_work.failed(store, project, after, _FAILURES_READ + 1)
    found: list[Fix] = []
    given: dict[errors.Signature, Fix | None] = {}
    for count, step in enumerate(failed, 1):
        line = step.failure or ""
        if not errors.is_ordinary(line) and fix.culprit_of(step):
            effort -= 1
            own = finding.of_step(store, step)
            if own and not (own.correction or own.is_retry) and errors.signature(line) not in given:
                effort -= 3
                met = candidates.like(store, project, line)
                given[errors.signature(line)] = finding.for_failure(
                    store, met, line, step.text, lambda _: False
                )
            chosen = given.get(errors.signature(line))
            if own and (own.correction or (chosen and chosen.failed.step == step)):
                found.append(own)
        if count < len(failed) and (len(found) == most or effort <= 0 or count == _FAILURES_READ):
            return Known(found, step)
    return Known(found, None)
