"""What the agents' own memory files have in common: Markdown, read into notes."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from backstory.errors import InvalidInputError
from backstory.model import EntryKind

MAX_FILE_BYTES = 4 << 20
MAX_NOTES = 20_000

_MAX_YAML_CHARS = 20_000  # its parser is slow


class Note(NamedTuple):
    """One entry to be. An edit that keeps the `key` becomes a correction of the earlier entry."""

    key: str
    text: str
    kind: EntryKind
    cwd: str | None  # a directory of its project; None if it holds everywhere
    domain: str | None = None  # takes the place of both


class UnknownProjectError(InvalidInputError):
    """The file's project cannot be told yet. It is tried again once more sessions are known."""


# Reads a memory file, given the directories in which sessions are known to have run.
MemoryReader = Callable[[str, Sequence[str]], list[Note]]

_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^[ \t]*(\w+):[ \t]+(\S.*)$", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")


def read_text(path: str) -> str:
    with open(path, encoding="utf-8-sig") as file:
        try:
            text = file.read(MAX_FILE_BYTES + 1)
        except UnicodeDecodeError:
            raise InvalidInputError("it is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_FILE_BYTES:
        raise InvalidInputError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
    return text


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields, flattened and with lower-case names, and the text after them."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text.strip()
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        fields: Any = YAML(typ="base").load(match[1]) if len(match[1]) <= _MAX_YAML_CHARS else None
    except (YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        # Models write descriptions with a bare colon in them, which YAML refuses and their agents accept.
        fields = dict(_FIELD.findall(match[1]))
    nested = [pair for value in fields.values() if isinstance(value, dict) for pair in value.items()]
    flat = {
        str(name).lower(): value.strip()
        for name, value in [*fields.items(), *nested]
        if isinstance(value, str)
    }
    return flat, text[match.end() :].strip()


def items(text: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each top-level bullet or paragraph, with the headings above it."""
    headings: list[tuple[int, str]] = []
    lines: list[str] = []
    fenced = after_blank = False
    for line in [*text.split("\n"), None]:
        heading = None if fenced or line is None else re.match(r"(#{1,6})\s+(.*)", line)
        starts = line and not fenced and (_BULLET.match(line) or (after_blank and line[0] not in " \t`"))
        if (line is None or heading or starts) and (item := "\n".join(lines).strip()):
            yield (
                tuple(title for _, title in headings),
                _BULLET.sub("", item, 1) if _BULLET.match(item) else item,
            )
            lines = []
        if heading:
            level = len(heading[1])
            headings = [
                *(each for each in headings if each[0] < level),
                (level, " ".join(heading[2].split()).rstrip(" #:")),
            ]
        elif line is not None:
            lines.append(line)
            fenced ^= line.lstrip().startswith("```")
        after_blank = not (line or "").strip()
