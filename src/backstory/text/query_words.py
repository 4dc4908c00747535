"""What the index of steps and its queries must agree on, beyond what SQLite's tokenizer does."""

import re
from collections.abc import Iterator
from functools import lru_cache

# So wide a class takes milliseconds to compile, which `has_cjk` spares most texts.
CJK_RUN = "[\u3040-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af]+"
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# A plain substring search of this is many times quicker than a regular expression.
_CASES = bytes(97 if 97 <= byte <= 122 else 65 if 65 <= byte <= 90 else 32 for byte in range(256))
_NOT_CJK_LEADS = bytes(byte for byte in range(256) if not 0xE3 <= byte <= 0xED)
_MAX_CAMEL_CHARS = 64


def has_cjk(text: str) -> bool:
    if text.isascii() or not text.encode("utf-8", "replace").translate(None, _NOT_CJK_LEADS):
        return False
    return bool(re.search(CJK_RUN, text))


def pairs(run: str) -> list[str]:
    return [run[i : i + 2] for i in range(max(1, len(run) - 1))]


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


def indexed(text: str) -> str:
    """The text with CJK in overlapping pairs, and then what else finds it.

    That is the parts of camelCase words, and the last character of each CJK run, which begins no pair.
    """
    extra = list(map(camel_parts, dict.fromkeys([text[start:end] for start, end in camel_words(text)])))
    if has_cjk(text):
        extra += dict.fromkeys(run[-1] for run in re.findall(CJK_RUN, text))
        text = re.sub(CJK_RUN, lambda run: f" {' '.join(pairs(run[0]))} ", text)
    return " ".join([text, *extra])
