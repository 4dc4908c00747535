"""The user's own patterns. They run on RE2, which never backtracks, so none of them can stall a sync."""

import os
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from backstory import settings
from backstory.errors import InvalidInputError
from backstory.text.secrets.lookalikes import MARK

MAX_PATTERNS = 100
MAX_PATTERN_CHARS = 1000
# A search sees twice this. A pattern may look far ahead for each short match, which would else be quadratic.
WINDOW_BYTES = 4096


@lru_cache(maxsize=1)
def compiled(patterns: tuple[str, ...]) -> list[Any]:
    if len(patterns) > MAX_PATTERNS or any(len(each) > MAX_PATTERN_CHARS for each in patterns):
        raise InvalidInputError(
            f"redact_patterns holds at most {MAX_PATTERNS} patterns, of {MAX_PATTERN_CHARS:,} characters each."
        )
    return list(map(_compile, patterns))


def _compile(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(pattern.encode("utf-8", "replace"), options)
    except re2.error as error:
        raise InvalidInputError(
            f"The pattern '{pattern}' in redact_patterns is refused: {os.fsdecode(error.args[0])}. "
            "The syntax is RE2's, which has no look-around and no back-references."
        ) from None
    if expression.search(b""):
        raise InvalidInputError(f"The pattern '{pattern}' in redact_patterns matches the empty text.")
    return expression


class _Configured:
    """Follows config.toml, so that no way of writing can leave the patterns out, however long its process lives."""

    def __init__(self) -> None:
        self.recheck_seconds = 0.001
        self._stamp: object = None
        self._due = 0.0
        self._expressions: list[Any] = []

    def __call__(self) -> list[Any]:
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
    data = text.encode("utf-8", "replace")
    found = []
    for expression in expressions:
        offset = position = 0  # one place, in bytes and in characters
        for start, end in _matches(expression, data):
            position += len(data[offset:start].decode("utf-8", "ignore"))
            offset, secret = start, data[start:end].decode("utf-8", "ignore")
            if not _is_in_a_mark(text, position, position + len(secret)):
                found.append((position, position + len(secret)))
    return found


def _matches(expression: Any, data: bytes) -> Iterator[tuple[int, int]]:
    group, position = expression.groupindex.get(b"secret", 0), 0
    while position < len(data):
        limit = position + 2 * WINDOW_BYTES
        match = expression.search(data, position, limit)
        if not match or match.start() >= position + WINDOW_BYTES:
            position += WINDOW_BYTES
            continue
        if match.end() > limit - 4:  # the window may have cut it short, even within a character
            match = expression.match(data, match.start())
        if match.end(group) > match.start(group):
            yield match.span(group)
        position = max(match.end(), match.start() + 1)


def _is_in_a_mark(text: str, start: int, end: int) -> bool:
    return text.find(MARK, max(0, end - len(MARK)), start + len(MARK)) >= 0
