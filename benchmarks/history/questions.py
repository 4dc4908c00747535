"""Asking a whole history's questions through the MCP search tool, and judging what comes back."""

import re
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

import time_machine

from benchmarks.history.engine import Engine
from benchmarks.history.labels import History, Question
from benchmarks.history.measures import share
from benchmarks.history.scratch import scratch_home
from benchmarks.history.timeline import Line, timeline
from benchmarks.kit.runs import table

_READ_CHARS = 8000
_EARLY_CHARS = 4000
_LATER_SECONDS = 21 * 24 * 3600


class Asked(NamedTuple):
    """A question, and how the search did on it."""

    history: str
    question: Question
    is_answered: bool
    rank: int | None  # of the first session that answers it, from 1; None if the result names none
    is_early: bool  # answered within the first `_EARLY_CHARS` characters


def ask(history: History) -> list[Asked]:
    """Asks each question three weeks after the last line, in a store that has only the logs."""
    if not history.questions:
        return []
    lines = [each for each in timeline(history) if isinstance(each, Line)]
    with (
        scratch_home() as scratch,
        time_machine.travel(lines[-1].at / 1000 + _LATER_SECONDS, tick=False),
        closing(Engine(scratch, None)) as engine,
    ):
        for line in lines:
            scratch.add(line)
        scratch.write_logs()
        engine.sync()
        results = engine.search([each.text for each in history.questions])
    return [judge(history, *each) for each in zip(history.questions, results, strict=True)]


def judge(history: History, question: Question, result: str) -> Asked:
    read = result[:_READ_CHARS]
    right = {history.sessions[each] for each in question.sessions}
    named = dict.fromkeys(history.sessions_named(read))
    rank = next((rank for rank, each in enumerate(named, 1) if each in right), None)
    return Asked(
        history.name, question, _answers(read, question), rank, _answers(read[:_EARLY_CHARS], question)
    )


def _answers(text: str, question: Question) -> bool:
    return any(_plain(mark) in _plain(text) for mark in question.marks)


def _plain(text: str) -> str:
    """The text in lower case, without Markdown's marks and with single spaces."""
    return " ".join(re.sub(r"[*_`#>]", "", text.casefold()).split())


def figures(asked: Sequence[Asked]) -> None:
    groups = {"Pooled": list(asked)}
    for each in asked:
        groups.setdefault(each.history, []).append(each)
    for each in sorted(asked, key=lambda each: each.question.kind):
        groups.setdefault(f"Kind: {each.question.kind}", []).append(each)
    print("## Questions\n")
    table(
        ["Questions", "Answered", f"Within {_EARLY_CHARS:,} characters", "A right session first"],
        [
            [
                name,
                str(share(each.is_answered for each in some)),
                str(share(each.is_early for each in some)),
                str(share(each.rank == 1 for each in some)),
            ]
            for name, some in groups.items()
        ],
    )


def misses(asked: Sequence[Asked]) -> None:
    for history, question, is_answered, rank, _ in asked:
        if not is_answered:
            reason = (
                f"its session is number {rank}, but no mark is shown" if rank else "its session is not listed"
            )
            print(f"MISS {history} {question.id} ({question.kind})")
            print(f"  question: {question.text}\n  marks: {' | '.join(question.marks)}\n  reason: {reason}\n")
