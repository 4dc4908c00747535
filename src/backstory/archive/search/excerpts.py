"""Where a query's terms are in a text, and the part of a long text that shows them best."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from backstory.model import Step
from backstory.store.archive.search import Tokenizer
from backstory.text.camel_case import camel_parts, camel_words
from backstory.text.languages import index_words
from backstory.text.languages.index_words import folded
from backstory.text.query import Term, is_unspaced
from backstory.text.writing import scripts, segmenting
from backstory.text.writing.folding import bare
from backstory.text.writing.occurrences import occurrences
from backstory.text.writing.rewriting import Rewritten

Span = tuple[int, int]
_WORD_REACH = 20


class Highlight(NamedTuple):
    start: int
    end: int
    term: int


class Passage(NamedTuple):
    text: str  # verbatim, with … where it was cut
    spans: tuple[Span, ...]  # of characters in `text`, in order and apart


def searched_text(step: Step) -> str:
    return "\n".join(filter(None, [*step.paths, step.text, step.failure]))


class Highlighter:
    def __init__(self, tokenizer: Tokenizer, terms: Sequence[Term]) -> None:
        self._tokenizer = tokenizer
        self._patterns: list[tuple[int, str]] = []
        self._phrases: list[tuple[int, list[str], bool]] = []
        self._stems: list[tuple[int, frozenset[str]]] = []  # in the languages that a text may be in
        self._inside_names: dict[str, set[int]] = {}  # the terms among the parts of each name met so far
        for index, term in enumerate(terms):
            if term.pattern:
                self._patterns.append((index, term.pattern))
            elif is_unspaced(term):
                spellings = bare(term.text), segmenting.sought(term.text)
                self._patterns.append((index, "|".join(map(re.escape, spellings))))
            else:
                in_languages = frozenset(filter(index_words.language_of, term.spellings))
                phrases = [folded(form[0]) for form in term.forms] + sorted({*term.spellings} - in_languages)
                stems = ([stem for _, _, stem in tokenizer(each.encode())] for each in phrases)
                self._phrases += [(index, each, term.prefix) for each in stems if each]
                self._stems.append((index, in_languages))

    def marks(self, text: str, *, stems: bool = True) -> list[Highlight]:
        """Without `stems`, the text's language is not guessed, and only English endings are known."""
        found = [Highlight(*span, term) for term, each in self._patterns for span in occurrences(each, text)]
        if self._phrases:
            indexed = Rewritten(text, () if scripts.is_plain(text) else index_words.replacements(text))
            marks = self._words(indexed.text) + self._names(indexed.text)
            found += [Highlight(*indexed.origin(start, end), term) for start, end, term in marks]
            found += self._other_spellings(text, stems)
        return sorted(set(found))

    def _names(self, text: str) -> list[Highlight]:
        """The camelCase words that have a term among their parts."""
        found, inside = [], self._inside_names
        for start, end in camel_words(text):
            if (name := text[start:end]) not in inside:
                inside[name] = {mark.term for mark in self._words(camel_parts(name))}
            found += [Highlight(start, end, term) for term in inside[name]]
        return found

    def _other_spellings(self, text: str, with_stems: bool) -> list[Highlight]:
        found = []
        for start, end, spelling in index_words.other_spellings(text, stems=with_stems):
            if index_words.language_of(spelling):
                found += [Highlight(start, end, term) for term, stems in self._stems if spelling in stems]
            else:
                found += [Highlight(start, end, mark.term) for mark in self._words(spelling)]
        return found

    def _words(self, text: str) -> list[Highlight]:
        data = text.encode()
        tokens = self._tokenizer(data)
        stems = [token[2] for token in tokens]
        found = []
        for term, phrase, prefix in self._phrases:
            last, before = phrase[-1], len(phrase) - 1
            if prefix:
                ends = [i for i, stem in enumerate(stems) if stem.startswith(last)]
            elif last in stems:
                ends = _places(last, stems)
            else:
                continue
            found += [
                Highlight(tokens[i - before][0], tokens[i][1], term)
                for i in ends
                if i >= before and stems[i - before : i] == phrase[:-1]
            ]
        if len(data) == len(text):
            return found
        chars, byte = {0: 0}, 0
        for offset in sorted({each for mark in found for each in mark[:2]}):
            chars[offset], byte = chars[byte] + len(data[byte:offset].decode()), offset
        return [Highlight(chars[start], chars[end], term) for start, end, term in found]


def _places(stem: str, stems: list[str]) -> list[int]:
    """Where a stem is in a list. The list's own methods are several times quicker than a loop over it."""
    place = -1
    return [place := stems.index(stem, place + 1) for _ in range(stems.count(stem))]


def passage(text: str, marks: Sequence[Highlight], chars: int) -> Passage:
    """At most `chars` characters, around the marks of the most terms. It is longer only to keep one mark whole."""
    return quoted(text, marks, [narrowed(text, marks, (0, len(text)), chars)])


def narrowed(text: str, marks: Sequence[Highlight], stretch: Span, chars: int) -> Span:
    """The part of a stretch of text that `passage` would show. `marks` are those within the stretch."""
    first, last = stretch
    if last - first <= chars:
        return stretch
    low, high = densest(marks, chars - 2) if marks else (first, first)
    room = max(chars - 2, high - low)
    start = max(first, min(low - (room - (high - low)) // 3, last - room))
    end = start + room
    if start > first and (space := text.find(" ", start, min(low, start + _WORD_REACH))) >= 0:
        start = space + 1
    if end < last and (space := text.rfind(" ", max(high, end - _WORD_REACH), end)) >= 0:
        end = space
    return start, end


def quoted(text: str, marks: Sequence[Highlight], stretches: Sequence[Span]) -> Passage:
    """These stretches of a text, which do not overlap, in order and with … for what is left out."""
    joined: list[Span] = []
    for start, end in sorted(stretches):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], end
        else:
            joined.append((start, end))
    shown = ""
    spans: list[Span] = []
    for start, end in joined:
        shown += " … " if shown else "…" if start else ""
        shift = len(shown) - start
        shown += text[start:end]
        for mark in marks:
            if start <= mark.start and mark.end <= end:
                if spans and mark.start + shift <= spans[-1][1]:
                    spans[-1] = spans[-1][0], max(spans[-1][1], mark.end + shift)
                else:
                    spans.append((mark.start + shift, mark.end + shift))
    return Passage(shown + ("…" if joined[-1][1] < len(text) else ""), tuple(spans))


def paragraphs(text: str, marks: Sequence[Highlight], chars: int) -> list[Span]:
    """The text in stretches of up to `chars` characters, parted at blank lines or else at line ends.

    A longer line stays whole, and so does a mark.
    """
    found, start = [], 0
    uncut = [mark for mark in marks if "\n" in text[mark.start : mark.end]]
    while len(text) - start > chars:
        end = text.rfind("\n\n", start + chars // 3, start + chars)
        end = end if end > 0 else text.rfind("\n", start + chars // 3, start + chars)
        end = end if end > 0 else text.find("\n", start + chars)
        for mark in uncut:
            if mark.start < end < mark.end:
                end = text.find("\n", mark.end)
        if end < 0:
            break
        found.append((start, end))
        start = end + (2 if text.startswith("\n\n", end) else 1)
    return [*found, (start, len(text))] if start < len(text) or not found else found


def densest(marks: Sequence[Highlight], chars: int) -> Span:
    """The first stretch with the most distinct terms."""
    best, most = (marks[0].start, marks[0].end), 0
    latest: dict[int, Highlight] = {}
    for mark in marks:
        latest[mark.term] = mark
        near = [each for each in latest.values() if max(each.end, mark.end) - each.start <= chars]
        if len(near) > most:
            best, most = (min(each.start for each in near), mark.end), len(near)
    return best
