"""Telling, without opening the store, that a tool call matches no pattern. Hooks use it when no worker runs.

The sieve is a file that is good for as long as the store's files are unchanged. For each pattern it holds a
few bits of each word, from which the pattern cannot be read back, so there is nothing in it to erase.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress

from backstory.model import ToolCall
from backstory.store import database

_KEY_CHARS = 4
_KEY_BITS = 0xFFF
# The patterns of deeds begin with this character, and their keys have this bit.
_DEED, _DEED_BIT = "\0", _KEY_BITS + 1
_WORD = re.compile(r"[a-z0-9]+")
_WILDCARD = re.compile(r"\[[!^]?\]?[^\]]*\]|[*?]")
# A word whose start is known, and enough of its rest for a key.
_CERTAIN_WORD = re.compile(rf"(?<![a-z0-9*])(?:[a-z0-9]{{{_KEY_CHARS}}}|[a-z0-9]+(?![a-z0-9*]))")
_QUOTES = re.compile(r"""['"]""")


def stamp(home: str) -> list[int]:
    """Numbers that change with every write to the store."""
    numbers = []
    for suffix in ("", "-wal"):
        with suppress(FileNotFoundError):
            stat = os.stat(database.path(home) + suffix)
            numbers += [stat.st_ino, stat.st_mtime_ns, stat.st_size] if stat.st_size else []
    return numbers


def rules(home: str, current: list[int]) -> list[list[int]] | None:
    """The keys of each pattern; None if the sieve is missing, damaged or not of the `current` stamp."""
    try:
        with open(_path(home), "rb") as file:
            made_at, found = json.load(file)
    except (OSError, ValueError, TypeError):
        return None
    return list(found) if made_at == current else None


def deed(words: str) -> str:
    """A pattern for words that must be a program or its subcommands, as in `git push`."""
    return _DEED + " ".join(_WORD.findall(words.lower()))


def may_match(found: Iterable[list[int]], call: ToolCall) -> bool:
    text = " ".join([call.command, *call.paths, call.directory or ""]).lower()
    keys = {_key(word) for word in _WORD.findall(f"{text} {_QUOTES.sub('', text)}")}
    keys.update(_key(word) | _DEED_BIT for word in _deed_words(call.command))
    return any(keys.issuperset(rule) for rule in found)


def write(home: str, made_at: list[int], patterns: Iterable[str]) -> None:
    """`made_at` is the stamp from before the patterns were read."""
    found = set(map(_keys, patterns))
    # A reader that meets half of the file only opens the store.
    with open(
        _path(home), "w", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)
    ) as file:
        json.dump([made_at, list(found)], file)


def _keys(pattern: str) -> tuple[int, ...]:
    words = _CERTAIN_WORD.findall(_WILDCARD.sub("*", pattern.lower()))
    return tuple(sorted(_key(word) | (_DEED_BIT if pattern.startswith(_DEED) else 0) for word in words))


def _deed_words(line: str) -> list[str]:
    if not line:
        return []
    from backstory.recall.action import deeds
    from backstory.text.command_lines import simple_commands

    done = deeds.of_commands(" ".join(each.bare) for each in simple_commands(line))
    text = " ".join(word for each in done for word in (*each.words[:2], *each.verbs)).lower()
    # A verb is known by its stem, which may be shorter than a key: "tag" in "tags".
    return [word[:size] for word in _WORD.findall(text) for size in (_KEY_CHARS - 1, _KEY_CHARS)]


def _key(word: str) -> int:
    return zlib.crc32(word[:_KEY_CHARS].encode()) & _KEY_BITS


def _path(home: str) -> str:
    return os.path.join(home, "tools.sieve")
