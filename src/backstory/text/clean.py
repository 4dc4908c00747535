"""Making any text safe to store and to show."""

import re

# Every command imports this and few need these, so they are compiled on first use.
_TERMINAL_CODE = r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
# Controls other than tab and newline, and the overrides that reorder text on screen.
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
_PLAIN_BYTES = bytes([9, 10, *range(32, 127)])


def printable(text: str) -> str:
    """The text with plain newlines, and without terminal codes, control characters or lone surrogates."""
    if text.isprintable():
        return text
    data = text.encode("utf-8", "replace")
    others = data.translate(None, _PLAIN_BYTES)  # ten times quicker than searching the whole text
    if not (others and re.search(_CONTROL, others.decode())):
        return data.decode()
    text = data.decode().replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_CONTROL, "", re.sub(_TERMINAL_CODE, "", text))


def one_line(text: str, chars: int) -> str:
    """The start of the text, on one line of at most `chars` characters."""
    line = " ".join(text.lstrip()[: chars * 8].split())
    return line if len(line) <= chars else line[: chars - 1].rstrip() + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
