"""Finding where an entry's text names a command or a path."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_CODE = re.compile(r"`([^`\n]+)`")
_PATH = re.compile(r"(?<![\w./-])(?:[\w.-]*[./][\w./-]*\w/?|[\w-]+/|[A-Z]\w+file\b)", re.ASCII)
_PROGRAM = re.compile(r"(?<![\w/-])[\w.-]+(?= -)", re.ASCII)  # in prose, known by its options
_OPTIONS = re.compile(r"(?: --?[\w-]+)*", re.ASCII)
_LETTERS = re.compile("[A-Za-z]{2}")
_PLACEHOLDER = re.compile(r"[A-Z_]+$|[<{$…]|\.\.\.$")


class Naming(NamedTuple):
    start: int  # in the text
    name: str
    is_partial: bool  # a folder above the path, or the command with other options or subcommands


def of_command(text: str, words: Sequence[str]) -> Iterator[Naming]:
    """A program alone is named only as code, since many are also plain words."""
    opening = " ".join(words[:2])
    for start in _places(text, words[0]):
        code = _CODE.match(text, start - 1) if start else None
        if not code and not (len(words) > 1 and start in _places(text, opening)):
            continue
        spelt = code[1].split() if code else _in_prose(text[start:], words)
        lacking = [word for word in spelt[1:] if word not in words and not _PLACEHOLDER.match(word)]
        if not lacking or (lacking[0].startswith("-") and lacking[0] != spelt[1]):
            lacks_subcommand = len(spelt) == 1 and "".join(words[1:2]).isalpha()
            yield Naming(start, opening, bool(lacking) or lacks_subcommand)


def of_path(text: str, path: str) -> Iterator[Naming]:
    """`path` is relative to the repository. A text may leave out the folders above a name."""
    for start, name in paths_in(text) if any(part in text for part in path.split("/")) else ():
        if f"/{name}/" in f"/{path}/":
            is_file = f"/{path}".endswith(f"/{name}") and ("." in name or name.endswith("file"))
            yield Naming(start, name, not is_file)


def paths_in(text: str) -> list[tuple[int, str]]:
    """What looks like a path, with where it starts."""
    found = ((each.start(), each[0].removeprefix("./").strip("/")) for each in _PATH.finditer(text))
    return [(start, name) for start, name in found if _LETTERS.search(name)]


def commands_in(text: str) -> list[str]:
    """The openings of what is plainly a command."""
    found = [*(" ".join(code.split()[:2]) for code in _CODE.findall(text)), *_PROGRAM.findall(text)]
    return list(filter(_LETTERS.search, found))


def _in_prose(text: str, words: Sequence[str]) -> list[str]:
    """The command that a text begins with: as many of `words` as it has, and the options after them."""
    count = max(n for n in range(2, min(len(words), 5) + 1) if 0 in _places(text, " ".join(words[:n])))
    options = _OPTIONS.match(text, len(" ".join(words[:count])))
    return [*words[:count], *(options[0].split() if options else ())]


def _places(text: str, name: str) -> Iterator[int]:
    """Where a text has a name that is not part of a longer one."""
    start = -1
    while (start := text.find(name, start + 1)) >= 0:
        edges = text[start - 1 : start] + text[start + len(name) :][:1]
        if not any(char.isascii() and (char.isalnum() or char in "_-/") for char in edges):
            yield start
