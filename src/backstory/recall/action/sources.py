"""The table of all that can bring lines at a tool call. To add a source, write its module here and add a row."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from backstory.model import ToolCall
from backstory.recall.action import fixes, named, triggers
from backstory.recall.ask import Ask
from backstory.recall.earlier import handing
from backstory.recall.render import Line
from backstory.store.database import Store

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning


class Source(NamedTuple):
    # What a call brings, best first. A group of lines is handed over whole or not at all, and is left out
    # if the context holds the item of its first line. It is asked at a call and again if that call fails.
    groups: Callable[[Ask, ToolCall, "Meaning | None"], Iterable[Sequence[Line]]]
    # Globs of the commands and paths for which a hook must open the store when no worker runs. Without
    # them, such a hook asks this source only at a failure, and at the first call after the store changed.
    patterns: Callable[[Store], Iterable[str]] = lambda store: ()


# Earlier rows get the room first.
SOURCES: tuple[Source, ...] = (
    Source(triggers.groups, triggers.patterns),
    Source(fixes.groups),
    Source(named.groups, named.patterns),
    Source(handing.at_call),
)
