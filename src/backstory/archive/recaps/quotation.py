"""A piece of a turn, word for word."""

from typing import NamedTuple

from backstory.model import Step
from backstory.store.archive.outline import Turn
from backstory.text.phrasing import gist


class Quotation(NamedTuple):
    turn: str
    text: str
    at: int
    about: str = ""  # such as the question that it answers, or the command that it is the failure of

    def line(self, chars: int = 200) -> str:
        """The quotation on one line, without Markdown's marks, after what it is about."""
        about = f"{gist.line(self.about, chars // 2)} → " if self.about else ""
        return about + gist.line(self.text, chars - len(about))


def quote(turn: Turn | Step, text: str, about: str = "") -> Quotation:
    return Quotation(turn.id, text, turn.at, about)
