"""Carrying a search's matches to the turn that a result leads to, and marking them there."""

import re
from collections.abc import Sequence
from html import unescape
from itertools import pairwise
from urllib.parse import urlencode

from markupsafe import Markup

Span = tuple[int, int]

_MOST_WORDS, _WORD_CHARS = 12, 100
_TAG = re.compile(r"(<[^>]*>)")


def highlighted(text: str, spans: Sequence[Span]) -> Markup:
    cuts = [0, *(cut for span in spans for cut in span), len(text)]
    parts = (text[start:end] for start, end in pairwise(cuts))
    return Markup().join(Markup("<mark>{}</mark>").format(p) if i % 2 else p for i, p in enumerate(parts))


def as_query(text: str, spans: Sequence[Span]) -> str:
    """The end of an address that names the matched words of an excerpt, as they are spelt there."""
    words = _limited([text[start:end] for start, end in spans])
    return f"?{urlencode({'mark': words}, doseq=True)}" if words else ""


def marked(html: Markup, words: Sequence[str]) -> Markup:
    """Our own HTML, with these words marked in its text. A phrase may run across tags."""
    if not (wanted := _limited(words)):
        return html
    pieces = _TAG.split(html)
    texts = [unescape(each) for each in pieces[::2]]
    pattern = "|".join(map(_pattern, sorted(wanted, key=len, reverse=True)))
    spans = [found.span() for found in re.finditer(pattern, "".join(texts))][::-1]
    start = 0
    for index, text in enumerate(texts):
        end, own = start + len(text), []
        while text and spans and spans[-1][0] < end:
            first, last = spans.pop()
            own.append((first - start, min(last, end) - start))
            if last > end:
                spans.append((end, last))
        pieces[2 * index], start = highlighted(text, own), end
    return Markup("".join(pieces))


def _limited(words: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(word[:_WORD_CHARS] for word in words if word.strip()))[:_MOST_WORDS]


def _pattern(word: str) -> str:
    """A word that is no mere part of a longer one, except in scripts that put no spaces between words."""
    before = "(?<![A-Za-z])" if re.match("[A-Za-z]", word) else ""
    after = "(?![a-z])" if re.match("[A-Za-z]", word[-1]) and len(word) < _WORD_CHARS else ""
    return before + r"\s+".join(map(re.escape, word.split())) + after
