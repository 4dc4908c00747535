"""The numbers in a page's address that say where the page before it ended.

An offset would repeat or skip rows whenever the order changes between two pages.
"""

import re
from collections.abc import Iterable

from backstory.errors import InvalidInputError


def write(numbers: Iterable[int]) -> str:
    return ".".join(map(str, numbers))


def read(text: str, count: int | None = None) -> tuple[int, ...]:
    """Empty for an empty text. With `count`, any other must hold so many numbers."""
    parts = text.split(".") if text else []
    if parts and not (count in (None, len(parts)) and all(re.fullmatch("-?[0-9]{1,18}", p) for p in parts)):
        raise InvalidInputError("This address is damaged. Start again from the first page.")
    return tuple(map(int, parts))
