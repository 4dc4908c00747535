"""What a reader remembers of a session between lines. It is saved in the cursor, so it holds no text."""

from collections.abc import Iterable, Iterator
from typing import Literal, TypeVar

from msgspec import Struct

from backstory.agents.kit.events import Did, Said
from backstory.model import Form

# A program sends its next prompt at once; a person reads the reply first.
HUMAN_PAUSE = 1000
_MOST_OPEN = 200

Value = TypeVar("Value")


class Thread(Struct):
    session: str = ""
    last: str = ""  # the key of its latest turn or action, where a rewind ends

    def said(
        self,
        key: str,
        role: Literal["user", "assistant", "marker"],
        text: str,
        at: int | None,
        form: Form | None = None,
    ) -> Said:
        self.last = key
        return Said(self.session, key, role, text, at, form)

    def noted(self, turn: Said) -> Said:
        self.last = turn.key
        return turn

    def did(self, action: Did) -> Did:
        self.last = action.key
        return action

    def asked(self, key: str, pairs: Iterable[tuple[str, str]], at: int | None) -> Iterator[Said]:
        """Each question, followed by its answer if it got one."""
        for index, (question, answer) in enumerate(pairs):
            if question:
                yield self.said(f"{key}/question/{index}", "assistant", question, at, "question")
            if answer:
                yield self.said(f"{key}/answer/{index}", "user", answer, at, "answer")


def note_open(waiting: dict[str, Value], name: str, value: Value) -> None:
    """Notes something whose end is awaited. The oldest is given up, since a cursor is written with every append."""
    waiting.pop(name, None)  # a name that is used again counts as new
    waiting[name] = value
    if len(waiting) > _MOST_OPEN:
        del waiting[next(iter(waiting))]
