"""Edits TOML. tomlkit keeps every byte that is not touched."""

import tomllib
from typing import Any

import tomlkit

from backstory.agents.config import Keys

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
    start = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
    end = start + len(old) - len(new)
    if old[:start] + old[end:] != new:
        return edited
    kept = end
    while kept > start and old[kept - 1].lstrip()[:1] in ("#", ""):
        kept -= 1
    return "".join(old[:start] + old[kept:]) if "#" in "".join(old[kept:end]) else edited
