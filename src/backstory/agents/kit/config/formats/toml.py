"""Edits TOML. tomlkit keeps every byte that is not touched."""

import tomllib
from itertools import takewhile
from typing import Any

import tomlkit

from backstory.agents.kit.config import Keys

EMPTY = ""


def load(text: str) -> Any:
    return tomllib.loads(text)


def _parent(document: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document


def insert(text: str, keys: Keys, value: Any) -> str:
    document = tomlkit.parse(text)
    if isinstance(keys[-1], int):
        _parent(document, keys).append(value)
    else:
        _parent(document, keys)[keys[-1]] = value
    return tomlkit.dumps(document)


def replace(text: str, keys: Keys, value: Any) -> str:
    document = tomlkit.parse(text)
    _parent(document, keys)[keys[-1]] = value
    return tomlkit.dumps(document)


def delete(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    del _parent(document, keys)[keys[-1]]
    edited = tomlkit.dumps(document)
    # tomlkit files the comments above a table under the table before it, and would drop them with that one.
    old, new = text.splitlines(keepends=True), edited.splitlines(keepends=True)
    while old and new and old[-1] == new[-1]:
        old.pop()
        new.pop()
    rest = edited[len("".join(new)) :]
    comments = _closing_comments(old)
    if "#" not in comments or comments.strip() in _closing_comments(new):
        return edited
    return "".join(new).rstrip("\n") + ("\n" if "".join(new).strip() else "") + comments + rest


def _closing_comments(lines: list[str]) -> str:
    closing = takewhile(lambda line: line.lstrip()[:1] in ("#", ""), reversed(lines))
    return "".join(reversed(list(closing)))
