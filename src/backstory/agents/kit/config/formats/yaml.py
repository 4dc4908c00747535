"""Edits YAML by splicing its text at the parser's marks: dumping it again would change its layout."""

import io
import re
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from backstory.agents.kit.config import Keys
from backstory.agents.kit.config.formats import spans
from backstory.agents.kit.config.formats.spans import Member, Node

EMPTY = ""
_COMMA = re.compile(r"(?:\s|#[^\n]*)*+,")


def load(text: str) -> Any:
    try:
        data = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        # The full message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"a mistake at line {mark.line + 1}" if mark else "an invalid character") from None
    return {} if data is None else data


def _node(text: str, parsed: Any, earliest: int) -> Node:
    start, end = parsed.start_mark.index, parsed.end_mark.index
    if start < earliest:  # an alias, which has the marks of its anchor
        alias = re.compile(r"\*[^\s,\]}]+").search(text, earliest)
        return Node(*alias.span()) if alias else Node(earliest, earliest)
    if isinstance(parsed, ScalarNode):
        if start == end:  # a missing value, whose marks may lie at the next token
            return Node(earliest + 1, earliest + 1)
        return Node(start, end if "+" in text[start : start + 3] else start + len(text[start:end].rstrip()))
    members: list[Member] = []
    for index, child in enumerate(parsed.value):
        after = members[-1].node.end if members else start
        if isinstance(parsed, MappingNode):
            member = Member(
                child[0].value, child[0].start_mark.index, _node(text, child[1], child[0].end_mark.index)
            )
        else:
            node = _node(text, child, after)
            member = Member(index, node.start if parsed.flow_style else text.rfind("-", 0, node.start), node)
        comma = _COMMA.match(text, member.node.end)
        members.append(member._replace(comma=comma.end() - 1 if comma else None))
    return Node(
        start, end if parsed.flow_style else members[-1].node.end, tuple(members), bool(parsed.flow_style)
    )


def _root(text: str) -> Node:
    parsed = YAML(typ="safe", pure=True).compose(text)
    return Node(0, 0) if parsed is None else _node(text, parsed, 0)


def _block(key: str | int, value: Any, column: int) -> str:
    """A member in block style, from its first character on."""
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 1 << 20
    yaml.dump({key: value} if isinstance(key, str) else [value], stream)
    return stream.getvalue().rstrip("\n").replace("\n", "\n" + " " * column)


def _line_end(text: str, at: int) -> int:
    found = text.find("\n", at - 1)
    return len(text) if found < 0 else found


def insert(text: str, keys: Keys, value: Any) -> str:
    parent = spans.find(_root(text), keys[:-1])
    if parent.bracketed:
        return spans.insert(text, parent, keys[-1], value, None)
    if not parent.members:
        return text + ("\n" if text and text[-1] != "\n" else "") + _block(keys[-1], value, 0) + "\n"
    first = parent.members[0].start
    column, at = first - spans.line_start(text, first), _line_end(text, parent.end)
    return f"{text[:at]}\n{' ' * column}{_block(keys[-1], value, column)}{text[at:]}"


def replace(text: str, keys: Keys, value: Any) -> str:
    parent = spans.find(_root(text), keys[:-1])
    member = parent.members[spans.position(parent, keys[-1])]
    if parent.bracketed:
        return text[: member.node.start] + spans.render(value) + text[member.node.end :]
    column = member.start - spans.line_start(text, member.start)
    block = f"{keys[-1]}:" if value is None else _block(keys[-1], value, column)
    return text[: member.start] + block + text[member.node.end :]


def delete(text: str, keys: Keys) -> str:
    parent = spans.find(_root(text), keys[:-1])
    if parent.bracketed:
        return spans.delete(text, parent, keys[-1])
    member = parent.members[spans.position(parent, keys[-1])]
    start, end = spans.line_start(text, member.start), _line_end(text, member.node.end)
    return text[: max(start - 1, 0)] if end == len(text) else text[:start] + text[end + 1 :]
