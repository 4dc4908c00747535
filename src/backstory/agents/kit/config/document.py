"""A configuration file's text and data. Each change is checked by parsing the result."""

import copy
from collections.abc import Callable
from types import ModuleType
from typing import Any

from backstory.agents.kit.config import Format, Keys, files
from backstory.errors import InvalidInputError

MISSING: Any = object()
MAX_DEPTH = 64
MAX_VALUES = 5_000_000
MAX_SLOW_CHARS = 1 << 20  # of TOML and YAML, whose parsers are written in Python

_BOM = "\ufeff"


def value_at(data: Any, keys: Keys) -> Any:
    for key in keys:
        in_list = isinstance(data, list) and isinstance(key, int) and key < len(data)
        if not in_list and not (isinstance(data, dict) and key in data):
            return MISSING
        data = data[key]
    return data


def is_empty(value: Any) -> bool:
    return value is None or value in ({}, [])


def _content(data: Any) -> Any:
    """Without empty containers, which YAML reads as null and TOML may not write at all."""
    if isinstance(data, dict):
        return {key: kept for key, value in data.items() if not is_empty(kept := _content(value))}
    return [_content(item) for item in data] if isinstance(data, list) else data


def _check_size(data: Any) -> None:
    """An alias in YAML counts wherever it is used, which also stops one that holds itself."""
    level, values = [data], 0
    for _ in range(MAX_DEPTH + 1):
        if not (containers := [each for each in level if isinstance(each, dict | list)]):
            return
        if (values := values + sum(map(len, containers))) > MAX_VALUES:
            raise InvalidInputError(f"it holds more than {MAX_VALUES:,} values")
        level = [
            child for each in containers for child in (each.values() if isinstance(each, dict) else each)
        ]
    raise RecursionError


def _editor(format: Format) -> ModuleType:
    """The module that parses and edits this format. Each is imported late, with its library."""
    if format == "toml":
        from backstory.agents.kit.config.formats import toml

        return toml
    if format == "yaml":
        from backstory.agents.kit.config.formats import yaml

        return yaml
    from backstory.agents.kit.config.formats import json

    return json


class Document:
    def __init__(self, text: str, format: Format) -> None:
        if format in ("toml", "yaml") and len(text) > MAX_SLOW_CHARS:
            raise InvalidInputError(f"it is larger than {MAX_SLOW_CHARS >> 20} MiB")
        self._format = format
        self._editor = _editor(format)
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        self._text = text.removeprefix(_BOM).replace(self._newline, "\n")
        self.data = self._load(self._text)

    @property
    def text(self) -> str:
        return self._bom + self._text.replace("\n", self._newline)

    def get(self, keys: Keys) -> Any:
        return value_at(self.data, keys)

    def set(self, keys: Keys, value: Any) -> None:
        """Sets a value, making the containers above it. An index just past a list's end appends."""
        parent, key = self.get(keys[:-1]), keys[-1]
        if parent is MISSING or parent is None:
            self.set(keys[:-1], [value] if isinstance(key, int) else {key: value})
            return
        if not isinstance(parent, list if isinstance(key, int) else dict):
            wanted = "a list" if isinstance(key, int) else "a table of keys"
            raise InvalidInputError(f"{'.'.join(map(str, keys[:-1]))} is not {wanted}")
        expected = copy.deepcopy(self.data)
        target, new = value_at(expected, keys[:-1]), self.get(keys) is MISSING
        if new and isinstance(key, int):
            target.append(value)
        else:
            target[key] = value
        edit = self._editor.insert if new else self._editor.replace
        self._change(keys, lambda text: edit(text, keys, value), expected)

    def delete(self, keys: Keys) -> None:
        expected = copy.deepcopy(self.data)
        del value_at(expected, keys[:-1])[keys[-1]]
        self._change(keys, lambda text: self._editor.delete(text, keys), expected)

    def _change(self, keys: Keys, edit: Callable[[str], str], expected: Any) -> None:
        try:
            text = edit(self._text if self._text.strip() else self._editor.EMPTY)
            data = self._load(text)
        except (ValueError, LookupError, InvalidInputError):
            text, data = "", MISSING
        if data is MISSING or _content(data) != _content(expected):
            raise InvalidInputError(
                f"{'.'.join(map(str, keys))} cannot be edited without changing other settings"
            )
        self._text, self.data = text, data

    def _load(self, text: str) -> dict[str, Any]:
        load = self._editor.load_with_comments if self._format == "jsonc" else self._editor.load
        try:
            data = load(text) if text.strip() else {}
            _check_size(data)
        except ValueError as error:
            raise InvalidInputError(f"it is not valid {self._format.upper()}: {error}") from None
        except RecursionError:
            raise InvalidInputError(f"it is nested more than {MAX_DEPTH} deep") from None
        if not isinstance(data, dict):
            raise InvalidInputError("its top level is not a table of keys")
        return data


def data_in(path: str, format: Format) -> dict[str, Any]:
    """For looking at settings. A file that cannot be read is empty here, and reported with its connection."""
    try:
        return Document(files.read(path) or "", format).data
    except (InvalidInputError, OSError):
        return {}
