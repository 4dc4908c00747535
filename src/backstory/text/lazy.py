"""Regular expressions that are compiled when they are first used. Most processes here are short, and use few."""

import re
from typing import Any, cast


class _Pattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, found)
        return found


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Stands in for `re.compile`. The result has a pattern's methods, and is no argument for `re`'s functions."""
    return cast("re.Pattern[str]", _Pattern(source, flags))
