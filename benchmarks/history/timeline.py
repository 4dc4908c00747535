"""A history as one sequence in time: each line of its logs, and each hook that its agents sent."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import msgspec

from benchmarks.history.labels import LOGGED_PROJECT, History, Prompt
from benchmarks.history.payloads import SENT_BY, Record, Sent

PROMPT, START = "UserPromptSubmit", "SessionStart"


class Line(NamedTuple):
    at: int
    log: str  # its path below HOME
    data: bytes


class Hook(NamedTuple):
    at: int
    log: str
    event: str
    payload: Record  # without `transcript_path`, which depends on where the replay runs
    branch: str | None
    prompt: Prompt  # the one whose turn it counts with

    @property
    def is_tool_call(self) -> bool:
        return self.event not in (PROMPT, START)


@lru_cache(maxsize=1)  # all measures go through a history before the next is read
def timeline(history: History) -> list[Line | Hook]:
    sessions = []
    for log, data in sorted(history.logs()):
        prompts = [each for each in history.prompts.values() if log.endswith(f"{each.session_id}.jsonl")]
        if not prompts:
            raise ValueError(f"No prompt of {history.name} belongs to the log {log}.")
        sessions.append(_session(log, data.splitlines(keepends=True), prompts))
    return list(heapq.merge(*sessions, key=attrgetter("at")))


def _session(log: str, lines: Sequence[bytes], prompts: Sequence[Prompt]) -> Iterator[Line | Hook]:
    records = [msgspec.json.decode(line) for line in lines]
    due, branches = _due(records), _branches(records)
    common = {"session_id": prompts[0].session_id, "cwd": LOGGED_PROJECT}
    written = 0
    for sent, prompt in _hooks(records, due, prompts):
        yield from (Line(due[index], log, lines[index]) for index in range(written, sent.logged))
        written = sent.logged
        payload = common | {"hook_event_name": sent.event} | sent.fields
        yield Hook(due[sent.line], log, sent.event, payload, branches[sent.line], prompt)
    yield from (Line(due[index], log, lines[index]) for index in range(written, len(lines)))


def _hooks(
    records: Sequence[Record], due: Sequence[int], prompts: Sequence[Prompt]
) -> list[tuple[Sent, Prompt]]:
    """A session's hooks in order, each with the prompt that it counts with."""
    sent = list(SENT_BY[prompts[0].agent](records))
    asked = [
        Sent(max(_first_line(records, due, each), sent[0].logged), False, PROMPT, {"prompt": each.text})
        for each in prompts
    ]
    hooks, remaining, current = [], iter(prompts), prompts[0]
    for each in sorted(sent + asked, key=attrgetter("line", "is_logged")):
        current = next(remaining) if each.event == PROMPT else current
        hooks.append((each, current))
    # A brief serves what comes after it, which may be the next prompt.
    for index in reversed(range(len(hooks) - 1)):
        if hooks[index][0].event == START:
            hooks[index] = hooks[index][0], hooks[index + 1][1]
    return hooks


def _first_line(records: Sequence[Record], due: Sequence[int], prompt: Prompt) -> int:
    """The index of the first line that holds a prompt. Agents run its hook before they log it."""
    index = bisect_left(due, prompt.at)
    while "timestamp" not in records[index]:
        index += 1
    # Codex logs a prompt twice, and the labels have the time of the second.
    return index - 1 if index and records[index - 1].get("payload", {}).get("role") == "user" else index


def _due(records: Sequence[Record]) -> list[int]:
    """When each line is written: never before the line above it and, if it has no time, with the next that has."""
    stamps = [
        round(datetime.fromisoformat(each["timestamp"]).timestamp() * 1000) if "timestamp" in each else 0
        for each in records
    ]
    filled = list(accumulate(reversed(stamps), lambda following, own: own or following))
    return list(accumulate(reversed(filled), max))


def _branches(records: Sequence[Record]) -> list[str | None]:
    """The branch at each line. A session starts on the first that its log names."""
    named = [
        each.get("gitBranch") or each.get("payload", {}).get("git", {}).get("branch") for each in records
    ]
    first = next(filter(None, named), None)
    return list(accumulate(named, lambda before, own: own or before, initial=first))[1:]
