"""The plain-text transcripts of early 2026, in which a line such as `user:` or `[Tool call] Shell` starts a part."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ROLES = {"user:": "user", "assistant:": "assistant", "A:": "assistant"}
_MARKER = re.compile(r"\[(Thinking|Tool call|Tool result)\] ?(.*)")
_ARGUMENT = re.compile(r"^  (\w+): ?(.*)", re.MULTILINE)
_THINKING = re.compile(r"^<think>$.*?(?:</think>$\n?|\Z)", re.MULTILINE | re.DOTALL)
_MAX_PART_CHARS = 2 << 20  # twice what a turn keeps


class Part(NamedTuple):
    role: str
    text: str
    tool: str
    arguments: dict[str, str]


def parts(path: str) -> Iterator[Part]:
    role, marker, tool, size, quoting = "", "", "", 0, False
    lines: list[str] = []

    def finished() -> Iterator[Part]:
        if marker in ("", "Tool call"):
            text = "".join(lines)
            # A part that is all reasoning stays whole: it has a key, which the reader then disowns.
            if role == "assistant" and not tool and (spoken := _THINKING.sub("", text)).strip():
                text = spoken
            yield Part(role, text, tool, dict(reversed(_ARGUMENT.findall(text))) if tool else {})

    with open(path, encoding="utf-8-sig", errors="replace") as file:
        while line := file.readline(_MAX_PART_CHARS):
            # A prompt can quote any of the markers.
            header = None if quoting else _ROLES.get(line.rstrip())
            found = _MARKER.match(line) if role == "assistant" else None
            # Arguments and thoughts go on while they are indented; a result goes on until the next marker.
            unindented = marker in ("Thinking", "Tool call") and not line[0].isspace()
            if header or found or unindented:
                yield from finished()
                role, marker, lines, size = header or role, found[1] if found else "", [], 0
                tool = found[2].strip() if found and marker == "Tool call" else ""
            if role == "user":
                quoting = (quoting or "<user_query>" in line) and "</user_query>" not in line
            if not (header or found) and size < _MAX_PART_CHARS:
                lines.append(line)
                size += len(line)
    yield from finished()
