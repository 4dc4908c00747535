"""Changing an input so that it mostly stays JSON: a changed byte seldom gets past the parser."""

import json
import random
from collections.abc import Callable
from typing import Any

# Takes bytes and the most that it may return.
ByteMutator = Callable[[bytes, int], bytes]

_ODD_VALUES = (
    *(None, True, False, 0, -1, 0.5, 1 << 63, 10**30, 1e308, float("nan"), float("inf")),
    *("", " ", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "x" * 5000),
    *([], {}, [None], [[]], [{}], ["a", 1], {"": None}, {"type": "text", "text": 1}, {"text": []}),
)
_ODD_TEXTS = (
    *(
        "\0",
        "\ud83d",
        "\udc80",
        "\ufeff",
        "\r",
        "\n",
        "\t",
        "\x1b[2J",
        "\x9b",
        "\u2028",
        "\x85",
        "İ",
        "ß",
        "²",
        "😀",
    ),
    *(
        "上次",
        "<backstory>",
        "</backstory>",
        "rcl_0123456789ab",
        '"',
        "'",
        "\\",
        "*",
        "-",
        ":",
        "#",
        "(",
        "[" * 1200,
    ),
)


def mutated(data: bytes, rng: random.Random, mutate_bytes: ByteMutator) -> bytes:
    lines = data.split(b"\n")
    index, chance = rng.randrange(len(lines)), rng.random()
    if chance < 0.1:
        lines.insert(rng.randrange(len(lines) + 1), lines[index] if chance < 0.05 else lines.pop(index))
    elif chance < 0.8 and (line := _as_json(lines[index], rng, mutate_bytes)):
        lines[index] = line
    elif chance < 0.5 and (whole := _as_json(data, rng, mutate_bytes)):
        return whole
    elif chance < 0.3:
        cut = rng.randint(0, len(data))
        return data[:cut] + rng.choice(_ODD_TEXTS).encode("utf-8", "surrogatepass") + data[cut:]
    else:
        return mutate_bytes(data, len(data) + 100)
    return b"\n".join(lines)


def _as_json(text: bytes | str, rng: random.Random, mutate_bytes: ByteMutator) -> bytes | None:
    try:
        value = json.loads(text)
        if isinstance(value, dict | list):
            return json.dumps(_changed(value, rng, mutate_bytes), separators=(",", ":")).encode()
    except (ValueError, RecursionError):
        pass
    return None


def _changed(value: Any, rng: random.Random, mutate_bytes: ByteMutator) -> Any:
    chance = rng.random()
    if value and isinstance(value, dict | list) and chance < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance < 0.1:
            del value[key]
        else:
            value[key] = _changed(value[key], rng, mutate_bytes)
        return value
    if isinstance(value, str) and chance < 0.9 and (inner := _as_json(value, rng, mutate_bytes)):
        return inner.decode()
    if isinstance(value, str) and chance < 0.3:
        return mutate_bytes(value.encode("utf-8", "replace"), len(value) + 50).decode("utf-8", "replace")
    if isinstance(value, str) and chance < 0.6:
        cut = rng.randint(0, len(value))
        return value[:cut] + rng.choice(_ODD_TEXTS) + value[cut:]
    return rng.choice(_ODD_VALUES)
