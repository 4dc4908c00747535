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
            if not prefix and last not in stems:
                continue
            ends = [i for i, stem in enumerate(stems) if stem == last or (prefix and stem.startswith(last))]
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


def passage(text: str, marks: Sequence[Highlight], chars: int) -> Passage:
    """At most `chars` characters, around the marks of the most terms. It is longer only to keep one mark whole."""
    start, end = 0, len(text)
    if len(text) > chars:
        low, high = _densest(marks, chars - 2) if marks else (0, 0)
        room = max(chars - 2, high - low)
        start = max(0, min(low - (room - (high - low)) // 3, len(text) - room))
        end = start + room
        if start and (space := text.find(" ", start, min(low, start + _WORD_REACH))) >= 0:
            start = space + 1
        if end < len(text) and (space := text.rfind(" ", max(high, end - _WORD_REACH), end)) >= 0:
            end = space
    lead = "…" if start else ""
    shift = len(lead) - start
    spans: list[Span] = []
    for mark in marks:
        if start <= mark.start and mark.end <= end:
            if spans and mark.start + shift <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(spans[-1][1], mark.end + shift)
            else:
                spans.append((mark.start + shift, mark.end + shift))
    return Passage(lead + text[start:end] + ("…" if end < len(text) else ""), tuple(spans))


def _densest(marks: Sequence[Highlight], chars: int) -> Span:
    """The first stretch with the most distinct terms."""
    best, most = (marks[0].start, marks[0].end), 0
    latest: dict[int, Highlight] = {}
    for mark in marks:
        latest[mark.term] = mark
        near = [each for each in latest.values() if max(each.end, mark.end) - each.start <= chars]
        if len(near) > most:
            best, most = (min(each.start for each in near), mark.end), len(near)
    return best
