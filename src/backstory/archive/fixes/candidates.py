"""The past failures that had a given error. Most searches ask for them, so this imports little."""

from backstory.archive.fixes import errors
from backstory.archive.fixes.errors import Signature
from backstory.store.archive import failures
from backstory.store.archive.failures import Failure
from backstory.store.archive.search import Filters
from backstory.store.database import Store

_MOST_WORDS = 40


def like(store: Store, project: str, line: str) -> list[Failure]:
    """Those with the same telling line, or one that is alike, latest first."""
    error = errors.signature(line)
    if errors.is_ordinary(line) or not (sought := _sought(error)):
        return []
    return [
        each
        for each in failures.with_words(store, Filters(project), sought, max(1, len(sought) * 2 // 3))
        if errors.are_same(old := errors.signature(each.line), error) or errors.are_alike(old, error)
    ]


def quoted_in(store: Store, filters: Filters, text: str) -> list[Failure]:
    """Those whose error a pasted text quotes, latest first."""
    if not (sought := _sought(pasted := errors.signature(text))):
        return []
    # A long paste has more words than can be sought. A cause mostly stands at its start or its end.
    if len(pasted.words) > _MOST_WORDS:
        words = text.split()
        ends = errors.signature(" ".join([*words[: _MOST_WORDS // 2], *words[-_MOST_WORDS:]]))
        sought = list(dict.fromkeys([*sought, *_sought(ends)]))
    return [
        each
        for each in failures.with_words(store, filters, sought, min(2, len(sought)))
        if errors.is_quoted(errors.signature(each.line), pasted) and not errors.is_ordinary(each.line)
    ]


def _sought(error: Signature) -> list[str]:
    """The most telling words, with a wildcard for each number and for each letter whose case SQLite cannot fold."""
    words = sorted(error.words, key=lambda word: (word not in error.telling, -len(word), word))[:_MOST_WORDS]
    plain = (
        "".join(char if char.isascii() or char == char.upper() else "_" for char in word[:80])
        for word in words
    )
    return [word.replace("#", "%") for word in plain]
