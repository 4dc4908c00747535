"""Finding camelCase words and their parts, which the index of steps holds beside them."""

import re
from functools import lru_cache

_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# A plain substring search of this is many times quicker than a regular expression.
_CASES = bytes(97 if 97 <= byte <= 122 else 65 if 65 <= byte <= 90 else 32 for byte in range(256))
_MAX_CAMEL_CHARS = 64


def camel_words(text: str) -> list[tuple[int, int]]:
    """Where the words with a capital inside them are."""
    cases, end = text.encode("ascii", "replace").translate(_CASES) + b" ", 0
    found = []
    while (joint := cases.find(b"aA", end)) >= 0:
        start, end = cases.rfind(b" ", 0, joint) + 1, cases.find(b" ", joint)
        if end - start <= _MAX_CAMEL_CHARS:
            found.append((start, end))
    return found


@lru_cache(maxsize=8192)
def camel_parts(name: str) -> str:
    return _CAMEL_JOINT.sub(" ", name)


def with_parts(text: str) -> str:
    """The text, and then the parts of its camelCase words."""
    if not (found := camel_words(text)):
        return text
    names = dict.fromkeys([text[start:end] for start, end in found])
    return " ".join([text, *map(camel_parts, names)])
