"""Recognising erased text without keeping it, or enough of it to confirm a guess at a secret.

Whoever holds the store can test guesses against anything by which the store recognises a text. So a fingerprint
depends on no more of a word than its length and one byte of its hash, however many erased texts held that word.
One in 256 of the guesses at a PIN or a password fits.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import product
from typing import NamedTuple

from backstory.text.blanks import BLANK, Span
from backstory.text.secrets.lookalikes import MARK

# A text of fewer words, such as "yes, go on", stands in other places by chance.
TELLING_WORDS = 4


_MOST_WORDS = 100
_LONGEST = 31  # longer words count as this long
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff"
_TOKEN = re.compile(f"[{_UNSPACED}]{{1,4}}|[^\\s{_UNSPACED}]+")
_CORE = re.compile(r"\w(?:.*\w)?")
_DIGIT = re.compile(r"\d")


class Fingerprint(NamedTuple):
    words: int
    digest: int
    holes: tuple[int, ...] = ()  # the words that were redacted, for which any word will do


class _Word(NamedTuple):
    start: int
    end: int
    code: tuple[int, int]  # its length, and a byte of its hash


_HOLE = (0, 0)


def of(text: str) -> Fingerprint | None:
    """None for a text without words."""
    codes = [word.code for word in _words(text, _MOST_WORDS)]
    holes = tuple(at for at, code in enumerate(codes) if code == _HOLE)
    if len(holes) == len(codes):
        return None
    return Fingerprint(len(codes), _digest(codes), holes if len(codes) - len(holes) >= TELLING_WORDS else ())


class Sought:
    """Some fingerprints, to look texts up in."""

    def __init__(self, prints: Iterable[Fingerprint]) -> None:
        self._digests: dict[int, dict[tuple[int, ...], set[int]]] = {}
        for words, digest, holes in prints:
            self._digests.setdefault(words, {}).setdefault(holes, set()).add(digest)

    def __bool__(self) -> bool:
        return bool(self._digests)

    def has(self, text: str) -> bool:
        """Whether the text is one of those, apart from case, spacing and punctuation."""
        return bool(self) and self._fits([word.code for word in _words(text, _MOST_WORDS)])

    def has_redacted(self, text: str) -> bool:
        """As `has`, and also if one word of the text was redacted since, as by a new pattern."""
        codes = [word.code for word in _words(text, _MOST_WORDS)] if self else []
        if self._fits(codes):
            return True
        if codes.count(_HOLE) != 1 or len(codes) <= TELLING_WORDS or len(codes) not in self._digests:
            return False
        at = codes.index(_HOLE)
        guesses = product(range(1, _LONGEST + 1), range(256))
        return any(self._fits([*codes[:at], code, *codes[at + 1 :]]) for code in guesses)

    def spans_in(self, text: str) -> list[Span]:
        """Where the text quotes one of those that are long enough to tell."""
        sizes = [size for size in self._digests if size >= TELLING_WORDS]
        words = _words(text, len(text)) if sizes else []
        codes = [word.code for word in words]
        return [
            # Of a longer text only the start is known.
            (words[at].start, words[at + size - 1].end if size < _MOST_WORDS else len(text))
            for size in sizes
            for at in range(len(words) - size + 1)
            if self._fits(codes[at : at + size])
        ]

    def _fits(self, codes: Sequence[tuple[int, int]]) -> bool:
        return any(
            _digest([_HOLE if at in holes else code for at, code in enumerate(codes)] if holes else codes)
            in digests
            for holes, digests in self._digests.get(len(codes), {}).items()
        )


def is_telling(text: str) -> bool:
    return len(_words(text, TELLING_WORDS)) == TELLING_WORDS


def _words(text: str, most: int) -> list[_Word]:
    """Numbers in a row are one word, or a card's number would give away a byte for each of its groups."""
    words: list[_Word] = []
    joins = False
    for token in _TOKEN.finditer(text):
        code, is_number = _code(token[0])
        if code is None:
            continue
        if joins and is_number:
            last = words[-1].code
            both = _HOLE if _HOLE in (last, code) else (last[0] + code[0], (3 * last[1] + code[1]) % 256)
            words[-1] = _Word(words[-1].start, token.end(), both)
        elif len(words) == most:
            break
        else:
            words.append(_Word(*token.span(), code))
        joins = is_number
    return words


@lru_cache(maxsize=20_000)
def _code(token: str) -> tuple[tuple[int, int] | None, bool]:
    if BLANK in token or MARK in token:
        return _HOLE, True
    if not (core := _CORE.search(token.casefold())):
        return None, False
    byte = blake2b(core[0].encode("utf-8", "replace"), digest_size=1).digest()[0]
    return (len(core[0]), byte), bool(_DIGIT.search(token))


def _digest(codes: Sequence[tuple[int, int]]) -> int:
    """Of each word three bits count by themselves, and the other five only in a sum, which spares a passphrase."""
    outline = [min(length, _LONGEST) << 3 | byte & 7 for length, byte in codes]
    return int.from_bytes(
        blake2b(bytes([*outline, sum(byte for _, byte in codes) % 256]), digest_size=6).digest()
    )
