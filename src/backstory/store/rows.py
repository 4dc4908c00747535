"""Turning SQL rows into named tuples, by the names of their columns."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

Row = tuple[Any, ...]
Shape = TypeVar("Shape", bound=Row)
Decoder = Callable[[Any], Any]

# How SQLite holds the types that it lacks.
_DECODERS: dict[object, Decoder] = {bool: bool, tuple[str, ...]: lambda text: tuple(json.loads(text))}


def decoded(
    shape: type[Shape], names: Sequence[str], rows: Sequence[Row], decoders: Mapping[str, Decoder]
) -> list[Shape]:
    """Each row as a `shape`. A column that is not one of its fields is an error, as is a missing field."""
    columns: list[Any] = list(zip(*rows, strict=True))
    for name, decode in {**_decoders_of(shape), **decoders}.items():
        if name in names:
            columns[names.index(name)] = map(decode, columns[names.index(name)])
    values = zip(*columns, strict=True)
    if tuple(names) == shape._fields:  # type: ignore[attr-defined]  # no type stands for any named tuple
        return [tuple.__new__(shape, each) for each in values]
    return [shape(**dict(zip(names, each, strict=True))) for each in values]


@cache
def _decoders_of(shape: type) -> dict[str, Decoder]:
    return {name: _DECODERS[kind] for name, kind in shape.__annotations__.items() if kind in _DECODERS}


def columns(shape: Any, alias: str, **computed: str) -> str:
    """A SELECT list of a named tuple's fields: columns of the table `alias`, or the SQL given for them."""
    return ", ".join(f"{computed.get(name, f'{alias}.{name}')} AS {name}" for name in shape._fields)
