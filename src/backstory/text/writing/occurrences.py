"""Finding a pattern in a text whatever its case, optional marks, width and composition."""

import re
from collections.abc import Iterator

from backstory.text.writing import scripts
from backstory.text.writing.rewriting import bared


def occurrences(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the text matches a pattern whose own letters are `bare`. No match cuts a letter or a word."""
    if text.isascii():
        yield from (found.span() for found in re.finditer(pattern, text, re.IGNORECASE))
        return
    plain = bared(text)
    for found in re.finditer(pattern, plain.text, re.IGNORECASE):
        if found[0] and not any(_is_inside(plain.text, edge) for edge in found.span()):
            yield plain.origin(*found.span())


def _is_inside(text: str, place: int) -> bool:
    if not 0 < place < len(text):
        return False
    before, after = text[place - 1], text[place]
    goes_on = scripts.script_of(before) == scripts.ALPHABET or scripts.is_mark(before)
    return scripts.is_mark(after) or (goes_on and scripts.script_of(after) == scripts.ALPHABET)
