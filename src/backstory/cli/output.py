"""Printing. Data goes to stdout and all else to stderr; stored text never reaches a terminal as control codes."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout

import click

from backstory.system import IS_WINDOWS
from backstory.text.clean import one_line, printable

_BAR_STEPS = 1000


def say(text: str = "", *, bold: bool = False, dim: bool = False, fg: str | None = None) -> None:
    styled = bold or dim or fg
    click.echo(click.style(printable(text), bold=bold, dim=dim, fg=fg) if styled else printable(text))


def note(text: str = "") -> None:
    click.echo(printable(text), err=True)


def print_json(data: Mapping[str, object]) -> None:
    # JSON escapes the C0 controls but not the C1 ones, which a terminal obeys too.
    click.echo(json.dumps(data, ensure_ascii=sys.stdout.isatty(), indent=2))


def table(rows: Sequence[Sequence[str]], header: Sequence[str] = (), *, cut: int | None = None) -> None:
    """Prints rows in aligned columns. The last column is not padded, so it suits free text.

    With `cut`, that text is shortened to so many characters, or to the edge of a terminal that has room for more.
    """
    lines = [header, *rows] if header else rows
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if cut and sys.stdout.isatty():
        cut = max(cut, _terminal_size().columns - sum(width + 2 for width in widths[:-1]))
    for line in lines:
        cells = [cell.ljust(width) for cell, width in zip(line[:-1], widths, strict=False)]
        last = one_line(line[-1], cut) if cut else line[-1]
        say("  ".join([*cells, last]).rstrip(), dim=line is header)


def fields(pairs: Mapping[str, object]) -> None:
    table([[f"{name}:", str(value)] for name, value in pairs.items() if value not in (None, "")])


def note_more(more: bool) -> None:
    if more:
        note("There are more; raise --limit to see them.")


class _Screen(io.StringIO):
    """Collects what is meant for a terminal, so that it keeps its colours."""

    def isatty(self) -> bool:
        return True


@contextmanager
def paged() -> Iterator[None]:
    """On a terminal, sends what is printed inside to the user's pager if it is longer than the screen."""
    # Windows's own `more` garbles UTF-8, and a `more.bat` in the current folder would be taken for it.
    if not sys.stdout.isatty() or (IS_WINDOWS and not os.environ.get("PAGER")):
        yield
        return
    with redirect_stdout(_Screen()) as screen:
        yield
    text, size = screen.getvalue(), _terminal_size()
    if sum(1 + len(line) // size.columns for line in click.unstyle(text).splitlines()) < size.lines:
        click.echo(text, nl=False)
    else:
        click.echo_via_pager(text.removesuffix("\n"))


def _terminal_size() -> os.terminal_size:
    import shutil  # it loads the compression libraries, which most commands have no use for

    return shutil.get_terminal_size()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the amount done and the total, and redraws a bar, on terminals only."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    with click.progressbar(length=_BAR_STEPS, label=label, file=sys.stderr, show_percent=True) as shown:
        yield lambda done, total: shown.update(_BAR_STEPS * done // max(total, 1) - shown.pos)
        shown.update(_BAR_STEPS - shown.pos)
