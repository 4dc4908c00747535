"""Finding what an id, or any unique prefix of one, names."""

from collections.abc import Sequence
from typing import TypeVar

from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Entry, Recall, Session, Step
from backstory.store import recalls
from backstory.store.archive import sessions, steps
from backstory.store.database import Store
from backstory.store.memory import entries

Named = Entry | Session | Step | Recall
_Found = TypeVar("_Found", bound=Named)
_SHOWN = 5
_LISTED_BY = {
    "sug_": ("suggestion", "suggestions"),
    "prj_": ("project", "projects"),
    "top_": ("topic", "topic list"),
}


def anything(store: Store, prefix: str) -> Named:
    prefix = _tidy(prefix)
    if elsewhere := _LISTED_BY.get(prefix[:4].lower()):
        raise NotFoundError(
            f"{prefix} is the id of a {elsewhere[0]}. `backstory {elsewhere[1]}` shows those."
        )
    found: list[Named] = [
        *_sessions(store, prefix),
        *entries.starting_with(store, prefix.lower(), _SHOWN),
        *steps.starting_with(
            store, prefix.lower(), _SHOWN if prefix.lower().startswith(("trn_", "act_")) else 0
        ),
        *recalls.starting_with(store, prefix.lower(), _SHOWN),
    ]
    return _only(found, prefix, "entry, session, turn or recall")


def entry(store: Store, prefix: str) -> Entry:
    return _only(entries.starting_with(store, _tidy(prefix).lower(), _SHOWN), prefix, "entry")


def session(store: Store, prefix: str) -> Session:
    return _only(_sessions(store, _tidy(prefix)), prefix, "session")


def turn(store: Store, prefix: str) -> Step:
    found = steps.starting_with(store, _tidy(prefix).lower(), _SHOWN)
    return _only([step for step in found if step.role in steps.TURNS], prefix, "turn")


def recall(store: Store, prefix: str) -> Recall:
    return _only(recalls.starting_with(store, _tidy(prefix).lower(), _SHOWN), prefix, "recall")


def _sessions(store: Store, prefix: str) -> list[Session]:
    """`agent/id` tells apart the rare sessions of two agents with one id."""
    agent, _, rest = prefix.partition("/")
    if rest and (found := [each for each in _sessions(store, rest) if each.agent == agent]):
        return found
    return sessions.starting_with(store, prefix, _SHOWN) or sessions.starting_with(
        store, prefix.lower(), _SHOWN
    )


def _tidy(prefix: str) -> str:
    if not 0 < len(prefix.strip()) <= 250:
        raise InvalidInputError("An id has 1 to 250 characters.")
    return prefix.strip()


def _only(found: Sequence[_Found], prefix: str, what: str) -> _Found:
    found = [each for each in found if each.id == prefix.strip()] or found
    if not found:
        raise NotFoundError(f"No {what} has the id {prefix!r}.")
    if len(found) > 1:
        names = (
            f"{each.agent}/{each.id}" if isinstance(each, Session) else each.id for each in found[:_SHOWN]
        )
        raise InvalidInputError(f"{prefix!r} begins several ids: {', '.join(names)}. Give more of it.")
    return found[0]
