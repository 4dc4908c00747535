"""Turning text into terms: stems, the parts of identifiers, and the words of scripts without spaces.

`writing/` is imported only for text that is not ASCII, which keeps it out of most hooks.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from backstory.text.snowball import stemmer

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"

_WORD = re.compile(r"\w+", re.ASCII)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MAX_WORD = 64
_OPENING_CHARS = 120

_stem = stemmer("english")


def typed_length(text: str) -> int:
    """A text's length, where a CJK character counts as the three letters or so that it stands for."""
    return len(text) if text.isascii() else len(text) + 2 * sum(map(len, re.findall(f"[{CJK}]+", text)))


def is_surely_english(text: str) -> bool:
    """A test quick enough for every turn of a first sync. Much English fails it."""
    return text.find(" the ", 0, _OPENING_CHARS) >= 0


def terms(text: str) -> list[str]:
    """In order, with repeats. A word has the same terms whatever the language around it."""
    if text.isascii():
        return latin_terms(_WORD.findall(text))
    return [term for _, its in words(text) for term in its]


def latin_terms(words: Iterable[str]) -> list[str]:
    """English stems. An identifier gives its parts and then itself, so both spellings meet."""
    found: list[str] = []
    for word in words:
        if len(word) <= _MAX_WORD:
            found += _latin_word_terms(word)
    return found


@lru_cache(30_000)
def _latin_word_terms(word: str) -> tuple[str, ...]:
    is_simple = word.isalpha() and (word.islower() or word.istitle())
    parts = _PART.findall(word) if word.isascii() and not is_simple else ()
    whole = word.replace("_", "").lower()
    last = (_stem(whole),) if len(whole) > 1 or not whole.isascii() else ()
    if len(parts) <= 1:
        return last
    return (*[_stem(part.lower()) for part in parts if len(part) > 1 and not part.isdigit()], *last)


def words(text: str) -> list[tuple[str, list[str]]]:
    """Each word as it is spelt, with its terms. Only an identifier has more than one."""
    if not text.isascii():
        from backstory.text.writing import scripts

        if not scripts.is_plain(text):
            return [
                word for start, end, script in scripts.words(text) for word in _in(script, text[start:end])
            ]
    return [(word, latin_terms([word])) for word in _WORD.findall(text)]


def _in(script: str, run: str) -> list[tuple[str, list[str]]]:
    from backstory.text.writing import folding, scripts, segmenting, stemming

    if script == scripts.LATIN:
        return [(run, latin_terms(re.findall(r"\w+", folding.bare(run))))]
    if script == scripts.ALPHABET:
        # A ligature may stand for several words.
        return [(run, stemming.by_script(run).split() if len(folding.bare(run)) <= _MAX_WORD else [])]
    found = segmenting.divided(run, script)
    return [
        (run if script == scripts.HANGUL else word, [word]) for word in found if 0 < len(word) <= _MAX_WORD
    ]


def stems(words: list[str]) -> list[str]:
    """The term of each of many plain, lower-case words."""
    return list(map(_stem, words))
