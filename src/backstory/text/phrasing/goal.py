"""Choosing, among a session's first turns, the one that says what the session is for."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Protocol, TypeVar

from backstory.text.phrasing import gist, handoff_prompt, request, substance
from backstory.text.terms import typed_length

TURNS_READ = 16
_PLAN = "Implement the following plan:"  # format 1 stored a plan as a prompt that begins so
_TITLE_CHARS = 80
_COURTESY = r"(?is)^(?:(?:ok|okay|hi|hey)[,.!] )?(?:(?:can|could|would) you,? )?(?:please,? )?(?=.{12})"
_CLEAR = 2.0
_SMALL_STEPS, _SMALL_REPLY = 8, 300


class Said(Protocol):
    @property
    def position(self) -> int: ...
    @property
    def role(self) -> str: ...
    @property
    def form(self) -> str | None: ...
    @property
    def text(self) -> str: ...


Turn = TypeVar("Turn", bound=Said)


def is_request(turn: Said) -> bool:
    return turn.role == "user" and turn.form in (None, "command") and not handoff_prompt.session_in(turn.text)


def stated_by(turn: Said) -> str | None:
    """The goal in a turn that leaves no doubt: a plan's heading, or a request with several rare words."""
    if turn.form == "plan" or turn.text.startswith(_PLAN):
        return substance.heading(turn.text.removeprefix(_PLAN))
    words = request.words(turn.text) if is_request(turn) else ""
    return words if substance.names_a_task(words) and substance.weight(words) >= _CLEAR else None


def title(goal: str, *, as_typed: bool = False) -> str:
    """A goal on one short line: its first paragraph, if that says enough, without a leading "can you"."""
    goal = re.sub(_COURTESY, "", goal, count=1)
    first = goal.partition("\n\n")[0]
    return gist.line(first if substance.weight(first) >= 1 else goal, _TITLE_CHARS, as_typed=as_typed)


def title_of(turn: Said, goal: str) -> str:
    """The title of the goal in a turn. What a person typed keeps its characters, and only Markdown loses its marks."""
    return title(goal, as_typed=is_request(turn) and not turn.text.startswith(_PLAN))


def is_title(line: str, goal: str) -> bool:
    """Whether a session's title was made of this goal."""
    return line in (title(goal), title(goal, as_typed=True))


def choose(turns: Sequence[Turn]) -> tuple[Turn, str] | None:
    """The first request that says something or the first plan, with its words; or else a reply, or a lone word."""
    errand, remark, command = None, None, None
    for place, turn in enumerate(turns):
        if stated := stated_by(turn):
            return turn, stated
        if is_request(turn) and substance.names_a_task(words := request.words(turn.text)):
            if command and not errand and _is_under_way(command, turns[: place + 1]):
                remark = remark or (turn, words)
            elif errand and substance.weight(words) <= substance.weight(errand[1]):
                continue  # it says even less
            elif not _is_errand(turns[place:]):
                return turn, words
            else:
                errand = errand or (turn, words)
        elif is_request(turn):
            command = turn if not turn.form and substance.is_command(turn.text) else command
        elif command and _reports(turn):
            # A bare "/review" set the task, and only the reply says what it was about.
            return errand or (turn, substance.statement(turn.text))
    replies = (each for each in turns if each.role == "assistant" and substance.names_a_task(each.text))
    words_alone = (each for each in turns if is_request(each) and not substance.is_empty_title(each.text))
    return (
        errand
        or remark
        or next(((each, substance.statement(each.text)) for each in chain(replies, words_alone)), None)
    )


def _reports(turn: Said) -> bool:
    """Whether a turn is a full reply, and not one that opens by asking what to work on."""
    if turn.form or turn.role != "assistant" or typed_length(turn.text) <= _SMALL_REPLY:
        return False
    return not any(map(substance.is_question, substance.sentences(turn.text[:_SMALL_REPLY])[:1]))


def _is_under_way(command: Said, turns: Sequence[Said]) -> bool:
    """Whether the last of these turns broke into long work on a command, before any reply."""
    is_answered = any(each.role == "assistant" and each.position > command.position for each in turns)
    return not is_answered and turns[-1].position - command.position > _SMALL_STEPS * 3


def _is_errand(turns: Sequence[Said]) -> bool:
    """Whether the first of these turns was dealt with in a few steps and words, as "switch to main" is."""
    for turn in turns[1:]:
        if turn.position - turns[0].position > _SMALL_STEPS:
            return False
        if is_request(turn):
            return turn is not turns[1]  # two requests in a row belong together
        if typed_length(turn.text) > _SMALL_REPLY:
            return False
    return False
