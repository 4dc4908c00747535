"""Choose the few patterns that can match a text, by the cues and hints that it holds."""

import re
from functools import cache, cached_property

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

# RE2 finds all cues in one pass, but loading it takes longer than a hook spends here in all. So a process
# looks for them one by one until it has seen this many characters.
CHARS_BEFORE_RE2 = 20_000
_LEAST_CHARS = 2_000  # what a shorter text counts as, since each takes a walk through the patterns

# So many texts hold these cues and hints that it is quicker to assume them than to have RE2 report them.
_COMMON = frozenset(("=", ":", "/", " -", " /", "a", "b", "p", "u", "com", "code", "has", "session", "user"))
# No pattern goes on from these cues as passed, passing, tokenize and authenticate do.
_NOT_BEFORE = {"pass": b"[^ei]", "token": b"[^i]", "auth": b"[^e]"}
# The shape of word that these readings need, though their expressions do not end in it.
_SHAPES = {"key": LONG_WORD, "near password": ODD_WORD}
_LETTERS = b" " * 97 + bytes(range(97, 123)) + b" " * 133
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
        return self._index.rules(lowered) if self._seen > CHARS_BEFORE_RE2 else _one_by_one(lowered)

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


class _Index:
    """All cues and hints as one RE2 set, and the rules that each of them calls for."""

    def __init__(self) -> None:
        import re2

        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1  # a smaller automaton than for UTF-8
        self._set = re2.Set.SearchSet(options)

        @cache
        def number(sought: str, whole_word: bool) -> int:
            literal = re2.escape(sought.encode().lower()) + _NOT_BEFORE.get(sought, b"")
            return int(self._set.Add(b"[^a-z]%b[^a-z]" % literal if whole_word else literal))

        # Beside each rule are the hints of which the text must hold one too, if there are any.
        self._rules: dict[int, list[tuple[Rule, frozenset[int]]]] = {}
        for pattern in PATTERNS:
            hints = frozenset(
                number(hint, False) for hint in pattern.hints if _COMMON.isdisjoint(pattern.hints)
            )
            for cue in pattern.cues.split():
                each = rule(cue, pattern)
                for trigger in hints if hints and cue in _COMMON else [number(cue, each.is_whole_word)]:
                    self._rules.setdefault(trigger, []).append((each, hints))
        self._set.Compile()

    def rules(self, lowered: bytes) -> list[Rule]:
        if not (found := self._set.Match(b" %b " % lowered)):
            return []
        return [
            each
            for trigger in found
            for each, hints in self._rules.get(trigger, ())
            if not (hints and hints.isdisjoint(found))
        ]
