"""A piece of a turn, word for word."""

from typing import NamedTuple

from backstory.text.clean import one_line
from backstory.text.phrasing.substance import plain


class Quotation(NamedTuple):
    turn: str
    text: str
    at: int
    about: str = ""  # the question that it answers, or the command that it is the failure of

    def line(self, chars: int = 200) -> str:
        """The quotation on one line, without Markdown's marks, after what it is about."""
        about = f"{one_line(plain(self.about), chars // 2)} → " if self.about else ""
        return about + one_line(plain(self.text), chars - len(about))
