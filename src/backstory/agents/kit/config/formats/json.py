"""Edits JSON, with or without comments, by splicing its text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from backstory.agents.kit.config import Keys
from backstory.agents.kit.config.formats import spans
from backstory.agents.kit.config.formats.spans import Member, Node

EMPTY = "{}\n"
_STRING = r'"(?:[^"\\]|\\.)*+"?'  # one that is never closed is passed over once, not from each quote in it
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_TOKEN = re.compile(rf'{_COMMENT}|({_STRING}|[\[\]{{}}:,]|[^\s\[\]{{}}:,"/]+)')
_COMMENTS = re.compile(rf"{_STRING}|({_COMMENT})")
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")


def load(text: str) -> Any:
    return json.loads(text)


def load_with_comments(text: str) -> Any:
    def blank(match: re.Match[str]) -> str:
        found = match[0]
        unclosed = found.startswith("/*") and not found[2:].endswith("*/")
        return re.sub(r"[^\n]", " ", found) if match[1] and not unclosed else found

    return json.loads(_TRAILING_COMMAS.sub(blank, _COMMENTS.sub(blank, text)))


def _node(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> Node:
    if token[0] not in ("{", "["):
        return Node(*token.span())
    members: list[Member] = []
    while (first := next(tokens))[0] not in ("}", "]"):
        if first[0] == ",":
            members[-1] = members[-1]._replace(comma=first.start())
        elif token[0] == "[":
            members.append(Member(len(members), first.start(), _node(first, tokens)))
        else:
            next(tokens)  # the colon
            members.append(Member(json.loads(first[0]), first.start(), _node(next(tokens), tokens)))
    return Node(token.start(), first.end(), tuple(members), bracketed=True)


def _root(text: str) -> Node:
    tokens = (match for match in _TOKEN.finditer(text) if match[1])
    return _node(next(tokens), tokens)


def _unit(text: str, root: Node) -> str | None:
    if not root.members:
        return "  "
    last = root.members[-1].start
    return spans.indent_at(text, last) if "\n" in text[root.start : last] else None


def insert(text: str, keys: Keys, value: Any) -> str:
    root = _root(text)
    return spans.insert(text, spans.find(root, keys[:-1]), keys[-1], value, _unit(text, root))


def replace(text: str, keys: Keys, value: Any) -> str:
    root = _root(text)
    node = spans.find(root, keys)
    rendered = spans.render(value, spans.indent_at(text, node.start), _unit(text, root))
    return text[: node.start] + rendered + text[node.end :]


def delete(text: str, keys: Keys) -> str:
    return spans.delete(text, spans.find(_root(text), keys[:-1]), keys[-1])
