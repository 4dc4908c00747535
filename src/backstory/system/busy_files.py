"""Waiting for a file that is in use. Windows neither removes nor renames one that any process has open."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_TRIES, _PAUSE_SECONDS = 25, 0.02


def patiently(
    action: Callable[_Arguments, _Result], *arguments: _Arguments.args, **options: _Arguments.kwargs
) -> _Result:
    """Calls a function on a file, and again for half a second while that is refused."""
    for _ in range(_TRIES):
        with suppress(PermissionError):
            return action(*arguments, **options)
        time.sleep(_PAUSE_SECONDS)
    return action(*arguments, **options)
