"""Laying a session out: cutting it into pages, and putting recalls and sub-agents where they happened."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from backstory.model import Recall, Session, Step
from backstory.store import recalls
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.listings import browsing
from backstory.store.listings.browsing import Mark

# More of a turn than this is on a page of its own.
SHOWN_CHARS = 5000

# A page is measured in characters of Markdown, which is what takes time; a step costs some more for its frame.
_FRAME = {"user": 500, "assistant": 300, "marker": 100, "action": 60, "recall": 300}
_BREAK_AT_PROMPT = 18_000
_BREAK_ANYWHERE = 26_000


class Block(NamedTuple):
    """A turn or a run of actions, with its recalls and sub-agents. A block before the first turn has no steps."""

    steps: list[Step]
    recalls: list[Recall]
    subagents: list[Session]


class Conversation:
    def __init__(self, store: Store, session: Session) -> None:
        self._store = store
        self._session = session
        self._marks = browsing.outline(store, session.number)
        self._starts = _page_starts(self._marks)
        self.page_count = len(self._starts)
        self.subagents = sessions.children(store, session)

    def page_of(self, position: int) -> int:
        return bisect_right(self._starts, position)

    def blocks(self, page: int) -> list[Block]:
        first = self._starts[page - 1]
        last = (
            self._starts[page] - 1
            if page < self.page_count
            else self._marks[-1].position
            if self._marks
            else 0
        )
        places = _Places(self._marks)
        positions = {
            recall: position
            for recall, kind, at in browsing.handovers(self._store, self._session)
            if first <= (position := places.of_recall(recall, kind, at)) <= last
        }
        attached: defaultdict[int, Block] = defaultdict(lambda: Block([], [], []))
        for recall in sorted(recalls.with_ids(self._store, positions), key=lambda each: each.at):
            attached[positions[recall.id]].recalls.append(recall)
        for child in self.subagents:
            attached[places.at_time(child.started_at)].subagents.append(child)
        blocks = [attached[first if first == 0 else -1]]
        for step in browsing.steps_between(self._store, self._session.number, first, last):
            if not (step.role == "action" and _is_open_run(blocks[-1])):
                blocks.append(Block([], [], []))
            blocks[-1].steps.append(step)
            blocks[-1].recalls.extend(attached[step.position].recalls)
            blocks[-1].subagents.extend(attached[step.position].subagents)
        return blocks


def _is_open_run(block: Block) -> bool:
    return bool(block.steps) and block.steps[0].role == "action" and not (block.recalls or block.subagents)


def _page_starts(marks: Sequence[Mark]) -> list[int]:
    starts, filled = [0], 0
    for position, role, _, size, _ in marks:
        if filled >= (_BREAK_AT_PROMPT if role == "user" else _BREAK_ANYWHERE) and role != "recall":
            starts.append(position)
            filled = 0
        filled += _FRAME[role] + (0 if role == "action" else min(size, SHOWN_CHARS))
    return starts


class _Places:
    """Finds where a recall or sub-agent goes: the position of the step before it, or 0 before the first."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        self._steps = [mark for mark in marks if not mark.recall]
        self._positions = [mark.position for mark in self._steps]
        self._times = list(accumulate((mark.at for mark in self._steps), max))
        self._prompts = [mark for mark in self._steps if mark.role == "user"]
        self._prompt_times = list(accumulate((mark.at for mark in self._prompts), max))
        self._arrivals = {mark.recall: mark.position for mark in marks if mark.recall}

    def at_time(self, at: int) -> int:
        index = bisect_right(self._times, at)
        return self._positions[index - 1] if index else 0

    def of_recall(self, recall: str, kind: str, at: int) -> int:
        """The position of the step that a recall follows, from its arrival in the log or else from its time.

        An agent logs a prompt either before or after running its hook, so both neighbours are looked at.
        """
        if recall in self._arrivals:
            index = bisect_right(self._positions, self._arrivals[recall])
            beside = self._steps[max(index - 1, 0) : index + 1]
            otherwise = self._positions[index - 1] if index else 0
        else:
            index = bisect_right(self._prompt_times, at)
            beside = self._prompts[max(index - 1, 0) : index + 1]
            otherwise = self.at_time(at)
        prompts = [(abs(mark.at - at), mark.position) for mark in beside if mark.role == "user"]
        return min(prompts)[1] if prompts and kind == "prompt" else otherwise
