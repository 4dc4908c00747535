"""Deciding on many suggestions at once. Nothing is stored before the end, so each choice can be undone until then."""

from collections.abc import Mapping
from typing import NamedTuple

from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory import suggestions
from backstory.store.database import Store
from backstory.store.memory.suggestions import Suggestion, Verdict
from backstory.text.clean import counted

MOST = 200


class Reviewed(NamedTuple):
    accepted: int
    rejected: int
    problems: list[str]  # why each of the others still waits

    @property
    def summary(self) -> str:
        failed = (
            f" {counted(len(self.problems), 'suggestion')} could not be decided." if self.problems else ""
        )
        return f"Accepted {self.accepted} and rejected {self.rejected}.{failed}"


def only_adds(suggestion: Suggestion) -> bool:
    """Whether accept-all takes it: it replaces, forgets and goes against nothing, and holds in one project."""
    return not (suggestion.entry or suggestion.conflicts) and bool(suggestion.scope.project)


def settle(store: Store, verdicts: Mapping[str, Verdict]) -> Reviewed:
    """Carries out the verdicts, by suggestion id. One that fails does not hold up the others."""
    if len(verdicts) > MOST:
        raise InvalidInputError(f"At most {MOST} suggestions can be decided at once.")
    done, problems = [], []
    for suggestion, verdict in verdicts.items():
        try:
            (suggestions.accept if verdict == "accepted" else suggestions.reject)(store, suggestion)
            done.append(verdict)
        except (InvalidInputError, NotFoundError) as error:
            problems.append(f"{suggestion}: {error}")
    return Reviewed(done.count("accepted"), done.count("rejected"), problems)
