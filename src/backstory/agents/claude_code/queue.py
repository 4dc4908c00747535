"""Prompts typed while the agent works, in versions that log them only as operations on a queue.

A prompt that is dequeued becomes an ordinary record. One that is removed went to the model in mid-turn, and only
newer versions then log it, as an attachment.
"""

from collections.abc import Iterator
from itertools import islice

from backstory.agents.claude_code import prompts
from backstory.agents.claude_code.hooks import MACHINE_PREFIXES
from backstory.agents.claude_code.records import Queued, Record, Session, State
from backstory.agents.kit.events import Said, millis
from backstory.agents.kit.jsonl import records_with, text_of

_MOST_QUEUED = 100


def operate(record: Record, text: str, state: State) -> None:
    by_machine = text.lstrip().startswith(MACHINE_PREFIXES)
    if record.operation == "enqueue":
        state.enqueued += 1
        if text and not by_machine:
            key = f"{record.session_id}/queued/{record.timestamp}"
            key += f"/{state.enqueued}" if any(each.key == key for each in state.queue) else ""
            is_command = text.startswith("/") and "/" not in text.split()[0][1:]
            state.queue = [*state.queue[-_MOST_QUEUED:], Queued(state.enqueued, key, is_command)]
            state.held[key] = text
    elif record.operation == "popAll":  # back into the editor
        state.queue.clear()
    elif record.operation == "dequeue":
        state.dequeued = True
        del state.queue[:1]
    elif record.operation == "remove" and not by_machine:
        waiting = [each for each in state.queue if not each.is_command]
        if taken := [each for each in waiting if state.held.get(each.key) == text] or waiting:
            state.queue.remove(taken[0])
            taken[0].taken_at = millis(record.timestamp) or 0
            state.taken.append(taken[0])
        else:
            del state.queue[:1]


def prompted(state: State) -> None:
    """Notes a prompt. If it was not queued, the queue was empty: what seems left in it went with its process."""
    if not state.dequeued:
        state.queue.clear()
    state.dequeued = False


def unlogged(state: State, thread: Session, path: str, at: int | None) -> Iterator[Said]:
    """The prompts that the model was given before `at`. An attachment for them would have come by then."""
    # Operations are written at once, and so before records of the conversation that are older.
    while state.taken and (at is None or state.taken[0].taken_at < at):
        queued = state.taken.pop(0)
        text = state.held.pop(queued.key, None) or _enqueued(path, queued.number)
        if turn := prompts.of_text(queued.key, text, thread, queued.taken_at or None):
            yield turn


def _enqueued(path: str, number: int) -> str:
    found = (each for each in records_with(path, '"enqueue"') if each.get("operation") == "enqueue")
    return "".join(text_of(each.get("content")) for each in islice(found, number - 1, number))
