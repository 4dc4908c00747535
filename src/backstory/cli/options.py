"""Options that several commands share."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from backstory.errors import InvalidInputError

_Command = TypeVar("_Command", bound=Callable[..., Any])

_MAX_STDIN_BYTES = 16 << 20

DIRECTORY = click.Path(file_okay=False)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
cwd = click.option(
    "--cwd", type=DIRECTORY, default=os.getcwd, metavar="DIR", help="Use the project of this directory."
)
all_projects = click.option("--global", "all_projects", is_flag=True, help="Cover all projects.")
yes = click.option("--yes", "-y", is_flag=True, help="Make the changes without asking.")


def limit(default: int) -> Callable[[_Command], _Command]:
    return click.option(
        "--limit",
        type=click.IntRange(1, 10_000_000),
        default=default,
        metavar="N",
        help=f"List at most N (default {default}).",
    )


def text_or_stdin(text: str) -> str:
    if text != "-":
        return text
    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1)
    if len(data) > _MAX_STDIN_BYTES:
        raise InvalidInputError(f"The text on stdin is over {_MAX_STDIN_BYTES >> 20} MiB.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"The text on stdin is not UTF-8, at byte {error.start}.") from None
