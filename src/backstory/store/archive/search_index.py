"""Writing the full-text index of steps.

A row's id is a *posting*: the step's number, then its kind, then the logarithm of its length. So the
ids that match a word are all that ranking needs, and no row is looked up until it is shown.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import log2

from backstory.store.database import Store

POSITION_BITS = 24
TAG_BITS = 8
SESSION_SHIFT = POSITION_BITS + TAG_BITS
TAG_MASK = (1 << TAG_BITS) - 1

# A session's title is indexed at position 0, which no step has.
KINDS = ("assistant", "user", "action", "title")

_LENGTH_BITS = 6
_STEPS_PER_DOUBLING = 3
_KIND_TAGS = {kind: code << _LENGTH_BITS for code, kind in enumerate(KINDS)}

# A step's number, role, paths, text and failure.
Indexable = tuple[int, str, str | None, str, str | None]
_STANDING = (
    "SELECT number, role, paths, text, failure FROM steps WHERE number BETWEEN ? AND ? AND NOT rewound"
)


_INSERT = "INSERT INTO step_words (rowid, text) VALUES (?, ?)"

_waiting: dict[Store, dict[int, str]] = {}


def kind_of(posting: int) -> str:
    return KINDS[(posting & TAG_MASK) >> _LENGTH_BITS]


def length_of(posting: int) -> float:
    return float(2 ** (posting % (1 << _LENGTH_BITS) / _STEPS_PER_DOUBLING))


def title_posting(session: int, chars: int) -> int:
    return session << SESSION_SHIFT | _KIND_TAGS["title"] | _length_tag(chars)


@lru_cache(4096)
def _length_tag(chars: int) -> int:
    return min(round(_STEPS_PER_DOUBLING * log2(chars + 1)), (1 << _LENGTH_BITS) - 1)


def add(store: Store, steps: Iterable[Indexable]) -> None:
    rows = []
    for number, role, paths, text, failure in steps:
        if role in _KIND_TAGS:
            whole = f"{paths or ''}\n{text}\n{failure or ''}" if paths or failure else text
            rows.append((number << TAG_BITS | _KIND_TAGS[role] | _length_tag(len(whole)), whole))
    if (waiting := _waiting.get(store)) is None:
        _insert(store, rows)
    else:
        waiting.update(rows)


def _insert(store: Store, rows: list[tuple[int, str]]) -> None:
    if not rows:
        return
    from backstory.text.languages.index_words import indexed  # hooks import this module, and index nothing

    words = [(posting, indexed(text, is_prose=kind_of(posting) != "action")) for posting, text in rows]
    store.run_many(_INSERT, words)


@contextmanager
def deferred(store: Store) -> Iterator[None]:
    """Adds rows only at the end, in order. Any write between two rows makes FTS5 start a new segment."""
    waiting = _waiting[store] = {}
    try:
        yield
        _insert(store, sorted(waiting.items()))
    finally:
        del _waiting[store]


def remove(store: Store, first: int, last: int) -> None:
    low, high = first << TAG_BITS, last << TAG_BITS | TAG_MASK
    store.run("DELETE FROM step_words WHERE rowid BETWEEN ? AND ?", (low, high))
    waiting = _waiting.get(store, {})
    for posting in waiting.keys() & range(low, high + 1) if first == last else list(waiting):
        if low <= posting <= high:
            del waiting[posting]


def refresh(store: Store, first: int, last: int) -> None:
    """Indexes these steps as they now are."""
    remove(store, first if first % (1 << POSITION_BITS) else first + 1, last)
    add(store, store.rows(_STANDING, (first, last)))


def retitle(store: Store, session: int) -> None:
    number = session << POSITION_BITS
    remove(store, number, number)
    if title := store.value("SELECT title FROM sessions WHERE number = ?", (session,)):
        add(store, [(number, "title", None, title, None)])
