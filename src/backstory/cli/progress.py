"""A progress bar, on terminals only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_STEPS = 1000


@contextmanager
def bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the amount done and the total, and redraws the bar."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    with click.progressbar(length=_STEPS, label=label, file=sys.stderr, show_percent=True) as shown:
        yield lambda done, total: shown.update(_STEPS * done // max(total, 1) - shown.pos)
        shown.update(_STEPS - shown.pos)
