"""A text with some pieces replaced, and the way back from a place in it to the place in the original."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from backstory.text.writing.folding import bare

Replacement = tuple[int, int, str]


class Rewritten:
    def __init__(self, original: str, replacements: Iterable[Replacement]) -> None:
        """The replacements are in order and apart."""
        pieces: list[str] = []
        self._starts = [0]
        self._pieces = [(0, 0, 0)]  # each one's end in the new text, and its start and end in the original
        for start, end, new in replacements:
            new_end, _, old_end = self._pieces[-1]
            pieces += original[old_end:start], new
            self._starts.append(new_end + start - old_end)
            self._pieces.append((self._starts[-1] + len(new), start, end))
        self.text = "".join([*pieces, original[self._pieces[-1][2] :]])

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """Where this stretch of the new text came from. It takes in the whole of each piece that it touches."""
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, place: int) -> tuple[int, int]:
        new_end, start, end = self._pieces[bisect_right(self._starts, place) - 1]
        return (start, end) if place < new_end else (end + place - new_end, end + place - new_end + 1)


def bared(text: str) -> Rewritten:
    """The text as `bare` gives it."""
    return Rewritten(text, _bare_letters(text))


def _bare_letters(text: str) -> Iterator[Replacement]:
    for run in re.finditer(r"[\x00-\x7f]?[^\x00-\x7f]+", text):
        if bare(run[0]) != run[0]:
            start = run.start()
            for end in range(start + 1, run.end() + 1):
                if end == run.end() or not _continues_letter(text[end]):
                    yield start, end, bare(text[start:end])
                    start = end


def _continues_letter(char: str) -> bool:
    """Whether it is a mark, or a vowel or final consonant of a decomposed Korean syllable."""
    first = unicodedata.normalize("NFKC", char)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"
