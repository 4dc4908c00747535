"""Printing. Data goes to stdout and all else to stderr; stored text never reaches a terminal as control codes."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import click

from backstory.text.clean import printable

_BAR_STEPS = 1000


def say(text: str = "", *, bold: bool = False, dim: bool = False, fg: str | None = None) -> None:
    styled = bold or dim or fg
    click.echo(click.style(printable(text), bold=bold, dim=dim, fg=fg) if styled else printable(text))


def note(text: str = "") -> None:
    click.echo(printable(text), err=True)


def print_json(data: Mapping[str, object]) -> None:
    # JSON escapes the C0 controls but not the C1 ones, which a terminal obeys too.
    click.echo(json.dumps(data, ensure_ascii=sys.stdout.isatty(), indent=2))


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> None:
    """Prints rows in aligned columns. The last column is not padded, so it suits free text."""
    lines = [header, *rows] if header else rows
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = [cell.ljust(width) for cell, width in zip(line[:-1], widths, strict=False)]
        say("  ".join([*cells, line[-1]]).rstrip(), dim=line is header)


def fields(pairs: Mapping[str, object]) -> None:
    table([[f"{name}:", str(value)] for name, value in pairs.items() if value not in (None, "")])


def note_more(more: bool) -> None:
    if more:
        note("There are more; raise --limit to see them.")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the amount done and the total, and redraws a bar, on terminals only."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    with click.progressbar(length=_BAR_STEPS, label=label, file=sys.stderr, show_percent=True) as shown:
        yield lambda done, total: shown.update(_BAR_STEPS * done // max(total, 1) - shown.pos)
        shown.update(_BAR_STEPS - shown.pos)
