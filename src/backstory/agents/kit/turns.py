"""Turns that several agents log in the same way. Where one record gives several, their keys extend the record's."""

import re
from collections.abc import Collection, Iterable, Iterator

from backstory.agents.kit.actions import did
from backstory.agents.kit.events import COMPACTED, Disowned, Said

_REASONING = re.compile(r"\s*<(think|thinking|REASONING_SCRATCHPAD)>(?:.*?</\1>|\n.*)\s*", re.DOTALL)
_ANSWERS_END = ". You can now continue with the user's answers in mind."


def reply(session: str, key: str, text: str, at: int | None) -> Said | Disowned:
    """An assistant's turn, without the reasoning that some models put in tags before it."""
    start = 0
    while found := _REASONING.match(text, start):
        start = found.end()
    if start and start == len(text):
        return Disowned(session, key)
    return Said(session, key, "assistant", text[start:], at)


def shell(session: str, key: str, command: str, at: int | None) -> Said:
    """A shell command that the user ran from the agent's prompt."""
    return Said(session, key, "user", did(session, key, "", command, at).text, at, "shell")


def rejection(session: str, key: str, reason: str, at: int | None) -> Said:
    """The user's reason for refusing the call with this key."""
    return Said(session, f"{key}/rejection", "user", reason.strip(), at, "rejection")


def plan(session: str, key: str, text: str, at: int | None) -> Said:
    """The plan that the call with this key put to the user."""
    return Said(session, f"{key}/plan", "assistant", text, at, "plan")


def question(session: str, key: str, text: str, at: int | None, number: int = 0) -> Said:
    """A question that the call with this key put to the user."""
    return Said(session, f"{key}/question/{number}", "assistant", text, at, "question")


def answer(session: str, key: str, text: str, at: int | None, number: int = 0) -> Said:
    """The user's answer to a question of the call with this key."""
    return Said(session, f"{key}/answer/{number}", "user", text, at, "answer")


def answered(session: str, key: str, pairs: Iterable[tuple[str, str]], at: int | None) -> Iterator[Said]:
    """Each question of a call that has an answer, followed by that answer."""
    for number, (asked, said) in enumerate(pairs):
        if said.strip():
            yield question(session, key, asked, at, number)
            yield answer(session, key, said, at, number)


def summary(session: str, key: str, text: str, at: int | None) -> Said:
    """The summary that the compaction with this key left."""
    return Said(session, f"{key}/summary", "assistant", text.strip(), at, "summary")


def compaction(session: str, key: str, text: str | None, at: int | None) -> Iterator[Said]:
    """A compaction's marker, and its summary if the log has one."""
    yield Said(session, key, "marker", COMPACTED, at)
    if text and text.strip():
        yield summary(session, key, text, at)


def quoted_answers(output: str, lengths: Collection[int]) -> list[tuple[str, str]]:
    """The questions and answers in a tool result of the form `…: "question"="answer", "question"="answer"…`.

    Nothing in it is escaped, so the questions are found by their `lengths`, which a cursor may hold.
    """
    spans: list[tuple[int, int]] = []
    for end in (found.start() for found in re.finditer('"="', output)):
        lead, after = (', "', spans[-1][1] + 3) if spans else (': "', 0)
        starts = (end - length for length in sorted(lengths, reverse=True) if end - length - 3 >= after)
        if start := next((each for each in starts if output.startswith(lead, each - 3)), None):
            spans.append((start, end))
    stops = [*(start - 3 for start, _ in spans[1:]), len(output)]
    return [
        (output[start:end], _chosen(output[end + 3 : stop].rstrip().removesuffix(_ANSWERS_END)))
        for (start, end), stop in zip(spans, stops, strict=False)
    ]


def _chosen(text: str) -> str:
    """The label and the user's notes in `label" selected preview:… user notes: …`; the preview is the agent's."""
    rest, _, notes = text.partition(" user notes: ")
    label, has_preview, _ = rest.partition('" selected preview:\n')
    label = label if has_preview else label.rpartition('"')[0]
    return notes if notes and label == "Other" else "\n".join(filter(None, (label, notes)))
