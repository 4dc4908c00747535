"""Which scope, pin and forgetting hold for an entry, given the records of all its versions.

The latest decision holds, whichever version it was made on. A correction also repeats what its writer saw, and
that is no decision: so a value in it counts only if the writer cannot have taken it over.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from backstory.model import USER

# The fields that are decided together.
_MATTERS = (("project", "domain"), ("pinned",), ("forgotten",))
FIELDS = tuple(field for matter in _MATTERS for field in matter)


class Event(NamedTuple):
    """The saving of a version, or an amendment to one."""

    version: str
    device: str
    author: str
    fields: Mapping[str, Any]
    is_amendment: bool
    supersedes: str | None = None


class _Decision(NamedTuple):
    value: dict[str, Any]
    is_the_users: bool  # an amendment by the user, which no agent's correction undoes


def standing(events: Sequence[Event], current: str) -> dict[str, Any]:
    """The decided fields of the current version. `events` are oldest first."""
    fields: dict[str, Any] = {}
    for matter in _MATTERS:
        fields |= _History(matter, events).value_of(current)
    return fields


def by_the_user(events: Sequence[Event]) -> dict[str, Any]:
    """The fields that stand as the user amended them."""
    latest = [each for matter in _MATTERS for each in _History(matter, events).decisions[-1:]]
    return {name: value for each in latest if each.is_the_users for name, value in each.value.items()}


class _History:
    """The decisions on one matter, in order."""

    def __init__(self, matter: Sequence[str], events: Sequence[Event]) -> None:
        self.decisions: list[_Decision] = []
        self._rank: dict[str, int] = {}  # of each version, oldest first
        self._saved: list[dict[str, Any]] = []  # each version's value as it was written, by rank
        self._newest: dict[str, int] = {}  # the rank of the newest version that each device wrote to
        self._amended: set[tuple[str, int]] = set()  # device and rank
        self._seen: dict[str, int] = {}  # the last decision that a device, or a version's writer, surely saw
        self._alone: dict[
            str, dict[str, Any]
        ] = {}  # changes since the last decision that stay with a version
        for event in events:
            value = {name: event.fields[name] for name in matter if name in event.fields}
            if not event.is_amendment:
                self._save(event, value)
            elif event.version in self._rank:
                self._amend(event, value)

    def value_of(self, version: str) -> dict[str, Any]:
        value = {name: each for decision in self.decisions for name, each in decision.value.items()}
        if self.decisions and self.decisions[-1] == _Decision({"forgotten": True}, is_the_users=True):
            return value  # a note that comes back to its file does not undo this
        return value | self._alone.get(version, {})

    def _save(self, event: Event, value: dict[str, Any]) -> None:
        seen = max(self._seen.get(event.device, 0), self._seen.get(event.supersedes or "", 0))
        self._seen[event.device] = seen
        if not self.decisions or self._is_chosen(event, value, seen):
            self._decide(event, value)
        self._seen[event.version] = self._seen[event.device]
        self._newest[event.device] = self._rank[event.version] = len(self._saved)
        self._saved.append(value)

    def _is_chosen(self, event: Event, value: dict[str, Any], seen: int) -> bool:
        if event.author != USER and self.decisions[-1].is_the_users:
            return False
        before = max(self._rank.get(event.supersedes or "", 0), self._newest.get(event.device, 0))
        # The first release copied from the version before alone, whatever was decided on the others.
        if value == self._saved[before] and (event.device, before) not in self._amended:
            return False
        return all(value != each.value for each in self.decisions[seen:])

    def _amend(self, event: Event, value: dict[str, Any]) -> None:
        rank = self._rank[event.version]
        # The first release let one forget a version that was known to be outdated, and meant only that one.
        is_outdated = rank < self._newest.get(event.device, 0)
        self._newest[event.device] = max(rank, self._newest.get(event.device, 0))
        if not value:
            return
        self._amended.add((event.device, rank))
        if event.author == USER and not is_outdated:
            self._decide(event, value)
        else:
            self._alone[event.version] = value

    def _decide(self, event: Event, value: dict[str, Any]) -> None:
        self._seen[event.device] = len(self.decisions)
        self.decisions.append(_Decision(value, event.is_amendment))
        self._alone.clear()
