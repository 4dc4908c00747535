"""Searching with a user's pattern, in time that grows only with the text's length times the pattern's size.

Rust's engine tells quickly whether a text holds a match, but pydantic does not pass on where. So the few texts
that hold one are walked here, and no fork in the pattern is taken twice at one position.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from pydantic_core import SchemaError, SchemaValidator, core_schema

from backstory.text.secrets.re2_syntax import Token, tokens

MAX_STEPS = 10_000  # of a pattern with its repeats written out

Span = tuple[int, int]
# Adds a part of the pattern before the step given, and returns the part's first step.
Part = Callable[[int], int]

_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}


class _Step(NamedTuple):
    then: int
    otherwise: int | None = None  # a fork's second choice
    takes: Callable[[str], bool] | None = None  # a character
    holds: Callable[[str, int], object] | None = None  # at a position
    marks: int | None = None  # the start (0) or the end (1) of the group


class Expression:
    """A pattern in RE2's syntax. Of a match only `group` counts, if the pattern has one of that name."""

    def __init__(self, pattern: str, group: str) -> None:
        self._group, self._tokens = group, deque(tokens(pattern))
        self._has_group = any(token.name == group for token in self._tokens)
        self.is_in = _test("".join(token.text for token in self._tokens))
        self._steps = [_Step(0)]  # step 0 is the end of a match
        self._first = self._alternatives()(0)

    def spans(self, text: str) -> Iterator[Span]:
        """The matches that are not empty, leftmost first and not overlapping."""
        if not self.is_in(text):
            return
        tried: dict[int, set[int]] = defaultdict(set)  # the forks that led nowhere, by position
        start = 0
        while start < len(text):
            end, (low, high) = self._match(text, start, tried)
            span = (low, high) if self._has_group else (start, end)
            if span[0] < span[1]:
                yield span
            for position in range(start, max(start, end) + 1):
                tried.pop(position, None)
            start = max(end, start + 1)

    def _match(self, text: str, start: int, tried: dict[int, set[int]]) -> tuple[int, Span]:
        """Where the match from `start` ends, and its group. Without a match, both are empty."""
        choices = [(self._first, start, (0, 0))]
        while choices:
            number, position, group = choices.pop()
            while number:
                then, otherwise, takes, holds, marks = self._steps[number]
                if takes:
                    if position == len(text) or not takes(text[position]):
                        break
                    position += 1
                elif otherwise is not None:
                    if number in tried[position]:
                        break
                    tried[position].add(number)
                    choices.append((otherwise, position, group))
                elif holds and not holds(text, position):
                    break
                elif marks is not None:
                    group = (group[0], position) if marks else (position, position)
                number = then
            else:
                return position, group
        return start, (0, 0)

    def _alternatives(self) -> Part:
        sequences: list[list[Part]] = [[]]
        while self._tokens and (token := self._tokens.popleft()).kind != ")":
            if token.kind == "|":
                sequences.append([])
            elif token.kind == "repeat":
                sequences[-1].append(self._repeated(sequences[-1].pop(), token.text))
            else:
                sequences[-1].append(self._single(token))

        def add(then: int) -> int:
            first = None
            for sequence in reversed(sequences):
                step = then
                for part in reversed(sequence):
                    step = part(step)
                first = step if first is None else self._add(_Step(step, first))
            return first or 0

        return add

    def _single(self, token: Token) -> Part:
        if token.kind == "character":
            return lambda then: self._add(_Step(then, takes=_character_test(token.text)))
        if token.kind == "edge":
            edge = re.compile(token.text.replace("-u", "a").replace(r"\z", r"\Z"))
            return lambda then: self._add(_Step(then, holds=edge.match))
        inside = self._alternatives()
        if token.name != self._group:
            return lambda then: self._add(_Step(inside(then)))
        return lambda then: self._add(_Step(inside(self._add(_Step(then, marks=1))), marks=0))

    def _repeated(self, part: Part, repeat: str) -> Part:
        counts = _COUNTS.get(repeat[0], repeat.strip("{}?")).split(",")
        least, most, is_lazy = int(counts[0]), counts[-1], repeat[1:].endswith("?")

        def fork(again: int, on: int) -> _Step:
            return _Step(on, again) if is_lazy else _Step(again, on)

        def add(then: int) -> int:
            if most:
                first = then
                for _ in range(int(most) - least):
                    first = self._add(fork(part(first), then))
            else:
                first = part(loop := self._add(_Step(0)))
                self._steps[loop] = fork(first, then)
                first = first if least else self._add(fork(first, then))
            for _ in range(least if most else least - 1):
                first = part(first)
            return first

        return add

    def _add(self, step: _Step) -> int:
        if len(self._steps) > MAX_STEPS:
            raise ValueError(f"with its repeats written out, it is longer than {MAX_STEPS:,} steps")
        self._steps.append(step)
        return len(self._steps) - 1


def _test(pattern: str) -> Callable[[str], bool]:
    """Whether a text holds a match of a pattern in Rust's syntax."""
    try:
        return SchemaValidator(
            core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")
        ).isinstance_python
    except SchemaError as error:
        raise ValueError(str(error).splitlines()[-1].rpartition(": ")[2].rstrip(".")) from None


@cache
def _character_test(pattern: str) -> Callable[[str], bool]:
    return lru_cache(4096)(_test(pattern))
