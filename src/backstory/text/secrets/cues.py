"""Choose the few patterns that can match a text, by the cues and hints that it holds."""

import re
from functools import cache, cached_property
from itertools import filterfalse

from backstory.text.secrets.patterns import (
    LONG_WORD,
    ODD_WORD,
    STEMS,
    Pattern,
    commands,
    keys,
    languages,
    names,
    prose,
    web,
)

PATTERNS = [each for group in (keys, names, web, commands, prose, languages) for each in group.PATTERNS]

# An index finds all cues by a text's words, but building it takes longer than a hook spends here in all. So a
# process looks for them one by one until it has seen this many characters.
CHARS_BEFORE_INDEX = 20_000
_LEAST_CHARS = 2_000  # what a shorter text counts as, since each takes a walk through the patterns

# So many texts hold these cues and hints that it is quicker to assume them than to look them up.
_COMMON = frozenset(("=", ":", "/", " -", " /", "a", "b", "p", "u", "com", "code", "has", "session", "user"))
# The shape of word that these readings need, though their expressions do not end in it.
_SHAPES = {"key": LONG_WORD, "near password": ODD_WORD}
_LETTERS = b" " * 97 + bytes(range(97, 123)) + b" " * 133
_KNOWN_WORDS = 100_000
_ODD_SIGNS = frozenset(b"0123456789!@#$%^&*+")


class Rule:
    """A pattern with one of its cues."""

    def __init__(self, cue: str, pattern: Pattern) -> None:
        self.cue, self.pattern = cue, pattern
        self.is_whole_word = pattern.reading != "key" and cue.isascii() and cue.isalpha() and cue not in STEMS

    @cached_property
    def expression(self) -> re.Pattern[str]:
        start, edges = re.escape(self.cue), ""
        # Looking behind after the cue, not before it, lets the engine skip ahead to the literal.
        if self.is_whole_word:
            edges = f"(?<![A-Za-z]{start})(?![A-Za-z])"
        elif self.pattern.reading == "key" and self.cue[0].isalnum():
            edges = rf"(?:(?<![A-Za-z0-9]{start})|(?<=\\n{start}))"
        return re.compile(f"{start}{edges}(?:{self.pattern.expression})", re.ASCII)


rule = cache(Rule)


class Chooser:
    """Gives the rules to try on a text, and counts the characters that it has seen."""

    def __init__(self) -> None:
        self._seen = 0

    def choose(self, text: str) -> list[Rule]:
        self._seen += max(len(text), _LEAST_CHARS)
        lowered = text.encode("utf-8", "replace").lower()
        return self._index.rules(lowered) if self._seen > CHARS_BEFORE_INDEX else _one_by_one(lowered)

    @cached_property
    def _index(self) -> "_Index":
        return _Index()


def _one_by_one(lowered: bytes) -> list[Rule]:
    """The rules whose cue, hint and shape of word the text holds."""
    low, words = lowered.decode(), lowered.translate(_LETTERS).decode().split()
    long_words = [word for word in lowered.split() if len(word) >= 6]
    missing: tuple[str, ...] = ()
    if all(len(word) < 16 for word in long_words):
        missing += (LONG_WORD,)
    if all(map(_ODD_SIGNS.isdisjoint, long_words)) and all(len(word) < 12 for word in words):
        missing += (ODD_WORD,)
    cued = (
        rule(cue, pattern)
        for pattern in PATTERNS
        if not _SHAPES.get(pattern.reading, pattern.expression).endswith(missing)
        if not pattern.hints or any(map(low.__contains__, pattern.hints))
        for cue in pattern.cues.split()
        if (cue.lower() if cue.isascii() else cue) in low
    )
    return [each for each in cued if not each.is_whole_word or each.cue in words]


# A rule, with the hints of which the text must hold one too, if there are any.
_Hinted = tuple[Rule, tuple[str, ...]]


class _Index:
    """The rules that each cue or hint calls for. Words recur, so each is searched for cues and hints once."""

    def __init__(self) -> None:
        self._rules: dict[str, list[_Hinted]] = {}  # a whole word stands between two NULs
        for pattern in PATTERNS:
            hints = tuple(map(_lower, pattern.hints)) if _COMMON.isdisjoint(pattern.hints) else ()
            for cue in pattern.cues.split():
                each = rule(cue, pattern)
                if hints and cue in _COMMON:
                    for hint in hints:
                        self._rules.setdefault(hint, []).append((each, ()))
                else:
                    sought = f"\0{cue}\0" if each.is_whole_word else cue
                    self._rules.setdefault(_lower(sought), []).append((each, hints))
        # Each is noticed by its longest run of letters, with a space where that must begin or end a word.
        self._by_opening: dict[str, list[tuple[str, str]]] = {}
        self._signs: list[str] = []
        self._foreign: list[str] = []
        for sought in self._rules:
            if runs := re.findall("(?=( ?[a-z]+ ?))", sought.encode().translate(_LETTERS).decode()):
                run = max(runs, key=len)
                self._by_opening.setdefault(run[:2], []).append((run, sought))
            else:
                (self._signs if sought.isascii() else self._foreign).append(sought)
        self._plain: set[bytes] = set()
        self._telling: dict[bytes, list[str]] = {}

    def rules(self, lowered: bytes) -> list[Rule]:
        low = lowered.decode()
        noticed = {*self._signs} if low.isascii() else {*self._signs, *self._foreign}
        for word in filterfalse(self._plain.__contains__, lowered.translate(_LETTERS).split()):
            noticed.update(self._telling.get(word) or self._look_up(word))
        return [
            each
            for sought in noticed
            if sought[0] == "\0" or sought in low
            for each, hints in self._rules[sought]
            if not hints or any(map(low.__contains__, hints))
        ]

    def _look_up(self, word: bytes) -> list[str]:
        """The cues and hints that a word may be part of."""
        if len(self._plain) + len(self._telling) > _KNOWN_WORDS:
            self._plain, self._telling = set(), {}
        spaced = f" {word.decode()} "
        openings = self._by_opening.keys() & map(str.__add__, spaced, spaced[1:])
        found = [sought for opening in openings for run, sought in self._by_opening[opening] if run in spaced]
        if found:
            self._telling[word] = found
        else:
            self._plain.add(word)
        return found


def _lower(text: str) -> str:
    """The text with its ASCII letters in lower case, as the texts that are searched have them."""
    return text.encode().lower().decode()
