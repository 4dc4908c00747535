"""The user's own patterns. They are matched in linear time, so none of them can stall a sync."""

import os
import time
from functools import lru_cache
from typing import TYPE_CHECKING

from backstory import settings
from backstory.errors import InvalidInputError
from backstory.text.secrets.lookalikes import MARK

if TYPE_CHECKING:
    from backstory.text.secrets.linear_search import Expression

MAX_PATTERNS = 100
MAX_PATTERN_CHARS = 1000


@lru_cache(maxsize=1)
def compiled(patterns: tuple[str, ...]) -> list["Expression"]:
    if len(patterns) > MAX_PATTERNS or any(len(each) > MAX_PATTERN_CHARS for each in patterns):
        raise InvalidInputError(
            f"redact_patterns holds at most {MAX_PATTERNS} patterns, of {MAX_PATTERN_CHARS:,} characters each."
        )
    return list(map(_compile, patterns))


def _compile(pattern: str) -> "Expression":
    from backstory.text.secrets.linear_search import Expression

    try:
        expression = Expression(_valid(pattern), "secret")
    except ValueError as error:
        raise InvalidInputError(
            f"The pattern '{pattern}' in redact_patterns is refused: {error}. "
            "The syntax is RE2's, which has no look-around and no back-references."
        ) from None
    if expression.is_in(""):
        raise InvalidInputError(f"The pattern '{pattern}' in redact_patterns matches the empty text.")
    return expression


class _Configured:
    """Follows config.toml, so that no way of writing can leave the patterns out, however long its process lives."""

    def __init__(self) -> None:
        self.recheck_seconds = 0.001
        self._stamp: object = None
        self._due = 0.0
        self._expressions: list[Expression] = []

    def __call__(self) -> list["Expression"]:
        if (now := time.monotonic()) >= self._due:  # a sync asks for every field of every line
            path = settings.config_path(settings.backstory_home(os.environ))
            stat = os.stat(path) if os.path.exists(path) else None
            written = stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns)
            if (stamp := (path, written, os.environ.get("BACKSTORY_REDACT_PATTERNS"))) != self._stamp:
                self._expressions = compiled(settings.load(os.environ).redact_patterns)
                self._stamp = stamp
            self._due = now + self.recheck_seconds
        return self._expressions


configured = _Configured()


def spans(text: str) -> list[tuple[int, int]]:
    """Where the user's patterns match, or their groups named `secret` where they have one."""
    if not (expressions := configured()):
        return []
    valid = _valid(text)
    return [span for each in expressions for span in each.spans(valid) if not _is_in_a_mark(text, *span)]


def _valid(text: str) -> str:
    """The text with a question mark for each lone surrogate, so that positions carry over."""
    return text.encode("utf-8", "replace").decode()


def _is_in_a_mark(text: str, start: int, end: int) -> bool:
    return text.find(MARK, max(0, end - len(MARK)), start + len(MARK)) >= 0
