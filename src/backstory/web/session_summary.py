"""What stands above a session's conversation: its recap, the commands to carry on with it, and its failures."""

import shlex
from typing import NamedTuple

from backstory.agents import AGENTS
from backstory.app.search import resume_command
from backstory.app.views import recaps as recap_views
from backstory.archive.fixes import finding
from backstory.archive.fixes.fix import Fix
from backstory.archive.recaps import recap as recaps
from backstory.archive.recaps.recap import Quotation, Recap
from backstory.model import Session, Step
from backstory.store.archive import sessions, steps
from backstory.store.database import Store
from backstory.store.listings import browsing

# Working out a fix takes a millisecond or two.
MOST_FOLLOWED = 100


class Failure(NamedTuple):
    step: Step
    fix: Fix | None

    @property
    def is_fixed(self) -> bool:
        """Whether a fix is known that did more than try again, and that the user has not dismissed."""
        if self.fix and self.fix.correction:
            return bool(self.fix.correction.text)
        return bool(self.fix and not self.fix.is_retry)


class Summary(NamedTuple):
    recap: Recap
    quotations: dict[str, Quotation]
    made: dict[str, str]  # the step of each commit and pull request, by its hash or URL
    resume: str | None
    handoffs: dict[str, str]  # commands, by whom they hand over to; the likeliest first
    failures: list[Failure]
    held: set[str]  # the actions that a hold refused, and that did not fail


def of(store: Store, session: Session) -> Summary:
    recap = recaps.of(store, session)
    held = browsing.held(store, session)
    failed = [
        each for each in steps.latest_actions(store, session.number, -1, failed=True) if each.id not in held
    ]
    fixes = {step.id: finding.of_step(store, step) for step in failed[:MOST_FOLLOWED]}
    return Summary(
        recap,
        recap_views.quotations(recap),
        {text.partition(" ")[0]: step for text, step in browsing.things_made(store, session.number)},
        resume_command(session),
        _handoffs(store, session),
        [Failure(step, fixes.get(step.id)) for step in reversed(failed)],
        held,
    )


def _handoffs(store: Store, session: Session) -> dict[str, str]:
    """The other agents that have sessions here come first, the most used at the top."""
    printing = shlex.join(["backstory", "handoff", f"{session.agent}/{sessions.short_id(store, session)}"])
    used = sessions.count_by_agent(store) | {session.agent: 0}
    able = sorted((each for each in AGENTS if each.layout.start), key=lambda each: -used.get(each.name, 0))
    starting = {f"to {each.title}": f"{printing} --to {each.name}" for each in able}
    as_text = {"as text": printing}
    return starting | as_text if used.get(able[0].name) else as_text | starting
