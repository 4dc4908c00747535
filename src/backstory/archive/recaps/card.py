"""A project's card: the commands that really build, test and lint it, from its latest sessions' actions.

Pipes and redirections are left off. A piped command counts as passed when the whole line did, since the log shows
no more.
"""

from collections import defaultdict
from typing import NamedTuple

from backstory.archive.recaps import checks, work
from backstory.store.archive import outline, sessions
from backstory.store.database import Store

_SESSIONS = 12
_LEAST_RUNS = 3


class Card(NamedTuple):
    """Each command is None unless it is clear. `any(card)` tells whether there is anything to show."""

    build: str | None = None
    test: str | None = None
    lint: str | None = None

    def line(self) -> str:
        return "; ".join(f"{purpose}: `{command}`" for purpose, command in self._asdict().items() if command)


class _Run(NamedTuple):
    session: int
    passed: bool


def of(store: Store, project: str) -> Card:
    checkouts = outline.checkouts(store, project)
    runs: dict[checks.Check, list[_Run]] = defaultdict(list)  # the latest first
    latest = sessions.listed(store, project, limit=_SESSIONS)
    for session in latest:
        if work.is_below_the_top(session.cwd, checkouts):
            continue
        for line, failed in outline.last_checks(store, session.number):
            for check in checks.in_line(line, session.cwd):
                if check.is_whole:
                    runs[check].append(_Run(session.number, not failed))
    least_sessions = min(2, len(latest))
    chosen = {}
    for purpose in Card._fields:
        rivals = [(check.command, each) for check, each in runs.items() if check.purpose == purpose]
        command, its_runs = max(rivals, key=lambda rival: _support(rival[1]), default=("", []))
        in_sessions, passes = _support(its_runs)
        if in_sessions >= least_sessions and passes >= _LEAST_RUNS and its_runs[0].passed:
            chosen[purpose] = command
    return Card(**chosen)


def _support(runs: list[_Run]) -> tuple[int, int]:
    """In how many sessions a command passed, and how often."""
    passed = [run.session for run in runs if run.passed]
    return len(set(passed)), len(passed)
