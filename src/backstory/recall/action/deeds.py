"""What a command does, as far as its words say: `commit` in `git commit -m …`, `lint` in `npm run lint`."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

_MOST_COMMANDS, _MOST_WORDS = 20, 40
# Programs and subcommands that only look around. No entry is needed before one, but the files they name count.
_LOOKING = re.compile("awk|cat|cd|echo|find|for|grep|head|ls|nl|printf|pwd|rg|sed|sort|tail|test|wc")
_SHOWING = frozenset(("diff", "help", "list", "log", "ls", "show", "status", "version", "view"))
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*", re.ASCII)
_ELSEWHERE = ("-C", "-c")  # before a subcommand, with a folder or a setting


class Deed(NamedTuple):
    words: list[str]  # the program and its arguments
    verbs: list[str]  # its subcommands


def of_commands(commands: Iterable[str]) -> list[Deed]:
    """The simple commands that do more than look around."""
    found = []
    for words in filter(None, (each.split(None, _MOST_WORDS)[:_MOST_WORDS] for each in commands)):
        while len(words) > 3 and words[1] in _ELSEWHERE:
            del words[1:3]
        if not _LOOKING.fullmatch(words[0]) and _SHOWING.isdisjoint(words[1:3]):
            subcommands = takewhile(_SUBCOMMAND.fullmatch, words[1:4])
            found.append(Deed(words, [each for each in subcommands if each != "run"]))
    return found[:_MOST_COMMANDS]
