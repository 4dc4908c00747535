"""Telling a prompt that says little: a very short one, or a slash command."""

import re
from typing import NamedTuple

from backstory.text import lazy
from backstory.text.terms import typed_length

MIN_CHARS = 20

_COMMAND = lazy.pattern(r"/([\w:-]+)(?:\s|$)")  # not a path, which has a second slash or a dot
# A route such as /login is the subject of a sentence: a verb or a noun for it follows, or soon an HTTP status.
_SAID_OF_A_ROUTE = lazy.pattern(
    r"""(?:(?:is|are|was|were|has|does|did|can|could|should|must|will|wo|ca)(?:n['’]?t|not)?
         | \w{2,}(?:[^\Wsiu]s|ed) | still | now | always | never | page | route | endpoint)[ ]
      | .{0,60}?(?<![\w#])(?<!^)[345]\d\d(?!\d)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)


class Slight(NamedTuple):
    reason: str  # in plain words
    words: str  # what is left to match: a slash command's arguments are for that command


def command_name(prompt: str) -> str | None:
    """The name of the slash command that a prompt calls, if it calls one."""
    found = _COMMAND.match(prompt)
    return found[1] if found and not _SAID_OF_A_ROUTE.match(prompt[found.end() :][:100]) else None


def slightness(prompt: str) -> Slight | None:
    if name := command_name(prompt):
        return Slight("a slash command", name)
    return Slight("a short prompt", prompt) if typed_length(prompt[:MIN_CHARS]) < MIN_CHARS else None
