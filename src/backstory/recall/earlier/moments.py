"""What a session has said and done in its present turn, which the store gets only when that turn ends.

It is kept in the worker's memory alone. A hook without the worker knows only its own prompt or call.
"""

from typing import NamedTuple

from backstory.model import ToolCall
from backstory.recall.ask import Ask
from backstory.text import references

_PROMPT_CHARS, _COMMAND_CHARS = 2000, 400
_MOST_SESSIONS, _MOST_THINGS = 64, 32


class Moment(NamedTuple):
    """A turn so far."""

    prompt: str = ""
    files: frozenset[str] = frozenset()  # those that its tool calls named, by `references.file_key`
    numbers: frozenset[str] = frozenset()  # the issues and pull requests that its commands named

    @property
    def things(self) -> int:
        return len(self.files) + len(self.numbers)


_turns: dict[tuple[str | None, ...], Moment] = {}


def at_prompt(ask: Ask, prompt: str) -> Moment:
    return _keep(ask, Moment(prompt[:_PROMPT_CHARS]))


def at_call(ask: Ask, call: ToolCall) -> Moment | None:
    """The turn with this call in it, if that is worth scoring again: it names a new number, or doubles the files."""
    before, command = _turns.get(_key(ask), Moment()), call.command[:_COMMAND_CHARS]
    if before.things >= _MOST_THINGS:
        return None
    files = before.files.union(map(references.file_key, call.paths), references.files(command))
    numbers = before.numbers.union(references.numbers_in_commands(command))
    now = _keep(ask, Moment(before.prompt, files, numbers))
    is_news = numbers != before.numbers or len(files).bit_length() > len(before.files).bit_length()
    return now if is_news else None


def _key(ask: Ask) -> tuple[str | None, ...]:
    return ask.store.device, ask.agent, ask.session, ask.here.project


def _keep(ask: Ask, moment: Moment) -> Moment:
    if ask.session:
        _turns.pop(_key(ask), None)
        _turns[_key(ask)] = moment
        if len(_turns) > _MOST_SESSIONS:
            del _turns[next(iter(_turns))]
    return moment
