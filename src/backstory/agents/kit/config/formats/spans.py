"""Where values lie in a text, and splices within brackets, which JSON and YAML's flow style share."""

import json
import re
from typing import Any, NamedTuple

from backstory.agents.kit.config import Keys


class Member(NamedTuple):
    key: str | int
    start: int  # of its key or dash, if it has one
    node: "Node"
    comma: int | None = None  # the one after it


class Node(NamedTuple):
    start: int
    end: int
    members: tuple[Member, ...] = ()
    bracketed: bool = False


def position(parent: Node, key: str | int) -> int:
    """Of a repeated key, the last one counts."""
    return {member.key: index for index, member in enumerate(parent.members)}[key]


def find(node: Node, keys: Keys) -> Node:
    for key in keys:
        node = node.members[position(node, key)].node
    return node


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def indent_at(text: str, at: int) -> str:
    line = text[line_start(text, at) : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def render(value: Any, indent: str = "", unit: str | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=unit).replace("\n", "\n" + indent)


def insert(text: str, parent: Node, key: str | int, value: Any, unit: str | None) -> str:
    """Adds a last member. `unit` is one level of indentation, or None to stay on one line."""
    label = f"{render(key)}: " if isinstance(key, str) else ""
    close = parent.end - 1
    tail = len(text[:close].rstrip())  # after any comment, which stays with the member it follows
    if not parent.members:
        if unit is None:
            return text[: parent.start + 1] + label + render(value) + text[parent.start + 1 :]
        outer = indent_at(text, parent.start)
        closing = text[tail:close] if "\n" in text[tail:close] else "\n" + outer
        return (
            f"{text[:tail]}\n{outer}{unit}{label}{render(value, outer + unit, unit)}{closing}{text[close:]}"
        )
    last = parent.members[-1]
    end, indent = last.node.end, indent_at(text, last.start)
    if line_start(text, last.start) + len(indent) < last.start:
        return f"{text[:end]}, {label}{render(value)}{text[end:]}"
    before, after = (",", "") if last.comma is None else ("", ",")
    member = label + render(value, indent, unit)
    return f"{text[:end]}{before}{text[end:tail]}\n{indent}{member}{after}{text[tail:]}"


def delete(text: str, parent: Node, key: str | int) -> str:
    index = position(parent, key)
    member = parent.members[index]
    head, tail = text[: member.start], text[member.node.end :]
    if member.comma is not None:
        tail = text[member.node.end : member.comma] + text[member.comma + 1 :].lstrip(" ")
    elif index and (comma := parent.members[index - 1].comma) is not None:
        head = text[:comma] + text[comma + 1 : member.start].rstrip(" ")
    if head.rstrip(" \t").endswith("\n") and re.match(r"[ \t]*\r?\n", tail):
        head = head.rstrip(" \t")[:-1].removesuffix("\r")
    if (
        len(parent.members) == 1
        and not (head[parent.start + 1 :] + text[member.node.end : parent.end - 1]).strip()
    ):
        return text[: parent.start + 1] + text[parent.end - 1 :]
    return head + tail
