"""Finding a redacted secret in another text by what the redaction left around it. Nothing of the secret is kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from backstory.text.secrets.lookalikes import MARK

BLANK = "█"

Span = tuple[int, int]

_CONTEXT_CHARS, _TELLING_CHARS = 24, 12
_BLANKS = re.compile(f"{BLANK}+")


def unblanked(blanked: str, text: str) -> list[Span] | None:
    """If `text` is the blanked text as it was, or as redacted on reading, the spans that are still to blank."""
    spans, done, at = [], 0, 0
    for run in _BLANKS.finditer(blanked):
        if not text.startswith(blanked[done : run.start()], at):
            return None
        at += run.start() - done
        if text.startswith(MARK, at):
            at += len(MARK)
        else:
            spans.append((at, at := at + len(run[0])))
        done = run.end()
    fits = at <= len(text) and text[at:] == blanked[done:]
    return [(start, end) for start, end in spans if text[start:end].strip(BLANK)] if fits else None


def has_context(blanked: str) -> bool:
    """Whether enough is left of a blanked text to tell it from another of its length."""
    return len(blanked.replace(BLANK, "").strip()) >= _TELLING_CHARS


class _Gap(NamedTuple):
    """A blanked span, known by its length and by the text on either side."""

    before: str
    length: int
    after: str

    def spans_in(self, text: str) -> Iterator[Span]:
        # Searching for the longer side gives the fewer places to check.
        side, lead = (
            (self.before, len(self.before))
            if len(self.before) >= len(self.after)
            else (self.after, -self.length)
        )
        at = -1
        while (at := text.find(side, at + 1)) >= 0:
            start, end = at + lead, at + lead + self.length
            if (
                start >= 0
                and end <= len(text)
                and text.endswith(self.before, 0, start)
                and text.startswith(self.after, end)
            ):
                yield start, end


def _gaps(blanked: str) -> Iterator[_Gap]:
    """Those of a text's blanked spans that have enough text around them."""
    for run in _BLANKS.finditer(blanked):
        before = blanked[max(0, run.start() - _CONTEXT_CHARS) : run.start()].rpartition(BLANK)[2]
        after = blanked[run.end() : run.end() + _CONTEXT_CHARS].partition(BLANK)[0]
        if has_context(before + after):
            yield _Gap(before, len(run[0]), after)


class Twins:
    """Some blanked texts, in which to look up a text as it was before."""

    def __init__(self, blanked: Iterable[str]) -> None:
        self._by_start: dict[int, dict[int, dict[str, set[str]]]] = {}
        for text in blanked:
            start = text.partition(BLANK)[0]
            self._by_start.setdefault(len(text), {}).setdefault(len(start), {}).setdefault(start, set()).add(
                text
            )

    def spans_in(self, text: str) -> list[Span]:
        return [
            span
            for size, starts in self._by_start.get(len(text), {}).items()
            for blanked in starts.get(text[:size], ())
            for span in unblanked(blanked, text) or ()
        ]


class Gaps:
    """The blanked spans of some texts, to be found again between the same words."""

    def __init__(self, blanked: Iterable[str]) -> None:
        # Only a word with a space on each side is sure to be a whole word of the other text too.
        words = {
            gap: gap.before.split()[1:-1] + gap.after.split()[1:-1] for text in blanked for gap in _gaps(text)
        }
        counts = Counter(word for each in words.values() for word in each)
        self._by_word = defaultdict(list)
        for gap, each in words.items():
            self._by_word[min(each, key=counts.__getitem__, default="")].append(gap)

    def spans_in(self, text: str) -> list[Span]:
        words = self._by_word.keys() & {"", *text.split()} if self._by_word else ()
        return [span for word in words for gap in self._by_word[word] for span in gap.spans_in(text)]
