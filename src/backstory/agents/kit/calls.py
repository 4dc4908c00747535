"""Tool calls whose outcome a log gives later than the call: in a result, a poll or a notice."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backstory.agents.kit import commits
from backstory.agents.kit.events import Did, Event, Failed


class Started(NamedTuple):
    """What a cursor keeps of a call until its outcome comes. It holds none of the command's text."""

    key: str
    tool: str
    gist: str = ""  # from `commits.gist_of`


def started(action: Did) -> Started:
    return Started(action.key, action.tool, commits.gist_of(action))


def ended(session: str, call: Started, output: str, at: int | None, *, failed: bool) -> Iterator[Event]:
    """The call's failure, and the commits and pull requests that it made."""
    if failed:
        yield Failed(session, call.key, output)
    yield from commits.made(session, call.key, call.gist, output, at, failed=failed)


def distinct(ids: Sequence[str]) -> list[str]:
    """The ids of one message's calls, made unique where a provider repeats them.

    The last use keeps the plain id, because that is the call which earlier versions stored under it.
    """
    last = {name: place for place, name in enumerate(ids)}
    return [name if last[name] == place else f"{name}#{place}" for place, name in enumerate(ids)]
