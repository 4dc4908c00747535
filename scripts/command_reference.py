"""Writes docs/commands.md from the commands' own help. A test fails when the page is out of date."""

from collections.abc import Iterator
from pathlib import Path

import click

from backstory.cli.commands import backstory

PAGE = Path(__file__).resolve().parents[1] / "docs" / "commands.md"
_OPENING = """\
# Commands

This page is written from the commands' help by `scripts/command_reference.py`.

Data goes to stdout and everything else to stderr. `--json` prints one object, and a list in it comes with `"more"`,
which says whether `--limit` cut it. Times are `7d`, `24h`, `today`, `yesterday`, a weekday (the latest one, which
may be today) or a date. An id can be any unique prefix. The exit status is 1 after an error, and 2 after a mistake in
the arguments. On a terminal, `show` sends what is longer than the screen to your `$PAGER`.
"""


def contexts(parent: click.Context | None = None) -> Iterator[click.Context]:
    """Of every command and subcommand that help lists."""
    parent = parent or click.Context(backstory, info_name="backstory", terminal_width=110)
    group = parent.command
    for name in group.list_commands(parent) if isinstance(group, click.Group) else ():
        if not (command := group.get_command(parent, name)).hidden:
            yield (context := click.Context(command, parent, name))
            yield from contexts(context)


def page() -> str:
    sections = (
        f"\n## {each.command_path.removeprefix('backstory ')}\n\n```text\n{_help(each)}\n```\n"
        for each in contexts()
    )
    return _OPENING + "".join(sections)


def _help(context: click.Context) -> str:
    return "\n".join(line for line in context.get_help().splitlines() if "Show this message" not in line)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
