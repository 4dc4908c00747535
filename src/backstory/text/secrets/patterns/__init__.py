"""What secrets look like, as data.

To stay linear, an expression starts at a literal, and every repeat is either bounded or sure to end in a
match that consumes it. Samples mark the secret «so», and `¦` splits it to keep secret scanners quiet.
"""

from typing import NamedTuple

# These cues count inside a word too (PGPASSWORD, apiKey). Other ASCII words must stand alone.
STEMS = ("pass", "pw", "secret", "token", "key", "auth")

# Looks ahead for a word with a digit or symbol, so that a search does not stop at ordinary words.
ODD_WORD = r"""(?=\S{6})(?=[\\"'`]{0,4}+[a-z_.?-]{0,60}+[\d!@#$%^&*+]|[\\"'`]{0,4}+[a-z]{12})"""
LONG_WORD = r"""(?=[\\"'`]{0,4}+[\w+/.~=%-]{16})"""


class Pattern(NamedTuple):
    """A cue and an expression for what follows it. The secret is the last group, or else the next value."""

    name: str
    cues: str  # separated by spaces
    expression: str
    sample: str
    reading: str = "literal"  # the test in readings.py that the value must pass
    hints: tuple[str, ...] = ()  # in lower case; the expression is run only if the text holds one of these
    cased: bool = False  # whether to search the text as written, not in lower case with "?" for non-ASCII


BODY = "a1B2c3D4e5F6g7H8i9J0"
