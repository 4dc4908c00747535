"""Turning text into terms: stems, the parts of identifiers, and bigrams for scripts without spaces."""

import re
import unicodedata

import Stemmer

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"

# Classes this wide take milliseconds to compile, so `re` compiles them on first use and ASCII text skips them.
_CJK_RUN = f"[{CJK}]+"
_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_MAX_WORD = 64

_STEMMER = Stemmer.Stemmer("english", 0)
_stem = _STEMMER.stemWord


def split_cjk(text: str) -> str:
    """Replaces each run of CJK by its overlapping pairs, set apart from its neighbours by spaces."""
    return text if text.isascii() else re.sub(_CJK_RUN, _pairs, text)


def _pairs(run: re.Match[str]) -> str:
    chars = run[0]
    return " " + " ".join([chars[i : i + 2] for i in range(max(1, len(chars) - 1))]) + " "


def typed_length(text: str) -> int:
    """A text's length, where a CJK character counts as the three letters or so that it stands for."""
    return len(text) if text.isascii() else len(text) + 2 * sum(map(len, re.findall(_CJK_RUN, text)))


def terms(text: str) -> list[str]:
    """In order, with repeats. An identifier gives its parts and then itself, so both spellings meet."""
    found = []
    for word in _WORD.findall(_fold(text)):
        if len(word) > _MAX_WORD:
            continue
        parts = _PART.findall(word) if word.isascii() and not (word.isalpha() and word.islower()) else ()
        if len(parts) > 1:
            found += [_stem(part.lower()) for part in parts if len(part) > 1 and not part.isdigit()]
        word = word.replace("_", "").lower()  # noqa: PLW2901  # the parts needed its case
        if len(word) > 1 or not word.isascii():
            found.append(_stem(word))
    return found


def words(text: str) -> list[tuple[str, list[str]]]:
    """Each word as it is spelt, with its terms."""
    return [(word, terms(word)) for word in _WORD.findall(split_cjk(unicodedata.normalize("NFKC", text)))]


def stems(words: list[str]) -> list[str]:
    """The term of each of many plain, lower-case words."""
    return list(_STEMMER.stemWords(words))


def _fold(text: str) -> str:
    """Without accents and full-width forms, with CJK in pairs."""
    if text.isascii():
        return text
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return split_cjk(unicodedata.normalize("NFC", bare))
