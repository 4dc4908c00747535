"""What the index of steps and its queries must agree on, beyond what SQLite's tokenizer does.

Hooks import this module and index nothing, so `languages/` and `writing/` are loaded on first use.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from backstory.text.terms import is_surely_english

_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# A plain substring search of this is many times quicker than a regular expression.
_CASES = bytes(97 if 97 <= byte <= 122 else 65 if 65 <= byte <= 90 else 32 for byte in range(256))
_MAX_CAMEL_CHARS = 64


def camel_words(text: str) -> Iterator[tuple[int, int]]:
    """Where the words with a capital inside them are."""
    cases, end = text.encode("ascii", "replace").translate(_CASES) + b" ", 0
    while (joint := cases.find(b"aA", end)) >= 0:
        start, end = cases.rfind(b" ", 0, joint) + 1, cases.find(b" ", joint)
        if end - start <= _MAX_CAMEL_CHARS:
            yield start, end


@lru_cache(maxsize=8192)
def camel_parts(name: str) -> str:
    return _CAMEL_JOINT.sub(" ", name)


def folded(text: str) -> str:
    """The text with the words that are not ASCII as the index holds them."""
    if text.isascii():
        return text
    from backstory.text.languages import index_words
    from backstory.text.writing import rewriting, scripts

    return text if scripts.is_plain(text) else rewriting.Rewritten(text, index_words.replacements(text)).text


def with_parts(text: str) -> str:
    """The text, and then the parts of its camelCase words."""
    names = dict.fromkeys([text[start:end] for start, end in camel_words(text)])
    return " ".join([text, *map(camel_parts, names)])


def indexed(text: str, *, is_prose: bool = True) -> str:
    """The folded text, and then what else finds it: the parts of names, and other spellings of words."""
    whole = folded(text)
    # Most texts of a first sync are English, and these tests are all that they cost.
    if whole is text and (not is_prose or is_surely_english(text)):
        return with_parts(text)
    from backstory.text.languages.index_words import beside

    return " ".join([with_parts(whole), *beside(text, stems=is_prose)])
