"""Finding the words of a text, and the script that each is written in.

`re` knows neither scripts nor combining marks, and wide character classes are slow to compile. So each character
is translated to a letter that names its script, from its Unicode name, and patterns run over those letters.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator

# LATIN includes digits and the underscore. ALPHABET is any other script that has spaces between its words.
LATIN, ALPHABET, HAN, HIRAGANA, KATAKANA, HANGUL, SOUTHEAST_ASIAN = "lahgkus"
CJK = HAN + HIRAGANA + KATAKANA + HANGUL
UNSPACED = CJK + SOUTHEAST_ASIAN
_MARK, _JOINER = "mj"

_BY_NAME = {
    "LATIN": LATIN,
    "CJK": HAN,
    "IDEOGRAPHIC": HAN,
    "HIRAGANA": HIRAGANA,
    "KATAKANA": KATAKANA,
    "KATAKANA-HIRAGANA": KATAKANA,
    "HANGUL": HANGUL,
    "MODIFIER": " ",  # mostly apostrophes
} | dict.fromkeys(["THAI", "LAO", "KHMER", "MYANMAR"], SOUTHEAST_ASIAN)
_ZERO_WIDTH_SPACE, _NON_JOINER, _SOFT_HYPHEN = "\u200b", "\u200c", "\xad"
_ASCII = bytes(range(128))
_SPACED = "l[lm]*|a[amj]*"
_WORD = "|".join([_SPACED, *(f"{script}[{script}mj]*" for script in UNSPACED)])
# Chinese, Japanese and Korean mix their scripts within a word.
_RUN = f"{_SPACED}|s[smj]*|[{CJK}][{CJK}mj]*"


class Table(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._translate(chr(code)))


def name_of(word: str) -> str:
    """What Unicode calls the script of a word's first letter, such as CYRILLIC."""
    return unicodedata.name(word[0], "").partition(" ")[0]


def _script(char: str) -> str:
    category = unicodedata.category(char)
    if category == "Cf" or unicodedata.name(char, "").startswith("VARIATION"):
        return {_ZERO_WIDTH_SPACE: " ", _SOFT_HYPHEN: _MARK}.get(char, _JOINER)
    if not (char.isalnum() or char == "_" or category[0] == "M"):
        return " "
    plain = unicodedata.normalize("NFKC", char)[0]
    if category[0] == "M" or unicodedata.combining(plain):
        return _MARK
    if plain.isascii() or plain.isdecimal():
        return LATIN if plain.isalnum() or plain == "_" else " "
    return _BY_NAME.get(name_of(plain), ALPHABET)


_SCRIPTS = Table(_script)


def script_of(word: str) -> str:
    return _SCRIPTS[ord(word[0])]


def is_mark(char: str) -> bool:
    return script_of(char) == _MARK


def is_plain(text: str) -> bool:
    """Whether all the text's letters are ASCII, as in English with dashes, arrows and emoji."""
    if text.isascii():
        return True
    others = text.encode("utf-8", "replace").translate(None, _ASCII).decode()
    return not others.translate(_SCRIPTS).strip(" " + _JOINER)


def words(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and script of each stretch of letters in one script, with their marks."""
    return _found(_WORD, text)


def runs(text: str) -> Iterator[tuple[int, int, str]]:
    """The same as `words`, except that the CJK scripts do not end each other's stretches."""
    return _found(_RUN, text)


def runs_beyond_ascii(text: str) -> Iterator[tuple[int, int, str]]:
    """The `runs`, less those with only ASCII between the spaces around them, which most of a text may be."""
    for found in re.finditer(r"[^\x00-\x7f][^ ]*(?: [^ \x00-\x7f][^ ]*)*", text):
        first = text.rfind(" ", 0, found.start()) + 1
        for start, end, script in runs(text[first : found.end()]):
            yield first + start, first + end, script


def _found(pattern: str, text: str) -> Iterator[tuple[int, int, str]]:
    if _NON_JOINER in text:  # in Persian it stands between a word and its affixes, as a space often does
        text = re.sub(f"(?<=[\u0600-\u06ff]){_NON_JOINER}", " ", text)
    for found in re.finditer(pattern, text.translate(_SCRIPTS)):
        yield found.start(), found.end(), found[0][0]
