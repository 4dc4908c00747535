"""Replace secrets with a mark, keeping the words around them."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from backstory.text.secrets import custom_patterns
from backstory.text.secrets.lookalikes import MARK

if TYPE_CHECKING:
    from backstory.text.secrets.cues import Chooser

Span = tuple[int, int]

_PASSES = 4
_SHORT = 100


def redact(text: str) -> str:
    """The text with each secret value replaced by `[redacted]`. Redacting twice changes nothing more."""
    # Taking one secret out can bring another within a pattern's reach.
    for _ in range(_PASSES):
        spans = secret_spans(text)
        if not spans:
            break
        kept: list[str] = []
        position = 0
        for start, end in spans:
            if start > position or not kept:
                kept += [text[position:start], MARK]
            position = max(position, end)
        text = "".join(kept) + text[position:]
    return text


def secret_spans(text: str) -> list[Span]:
    """Where the built-in patterns and the user's own find secrets, in order. Spans may overlap."""
    return sorted(custom_patterns.spans(text) + built_in_spans(text))


def built_in_spans(text: str) -> list[Span]:
    """Where the built-in patterns find secrets, in order. Spans may overlap."""
    return list(_remembered_spans(text)) if len(text) <= _SHORT else _spans(text)


def _spans(text: str) -> list[Span]:
    if not (rules := _chooser().choose(text)):
        return []
    low = text.encode("ascii", "replace").lower().decode()  # one byte a character, so positions carry over
    spans: set[Span] = set()
    for rule in rules:
        if match := rule.expression.search(text if rule.pattern.cased else low):
            from backstory.text.secrets import readings  # most prompts match nothing

            spans.update(readings.spans(rule.pattern.reading, match, text))
    return sorted(spans)


# A third of the strings in a log are short ones that came before: commands, paths, branches.
_remembered_spans = lru_cache(maxsize=4096)(_spans)


@cache
def _chooser() -> "Chooser":
    from backstory.text.secrets.cues import Chooser  # most hooks that import this module redact nothing

    return Chooser()
