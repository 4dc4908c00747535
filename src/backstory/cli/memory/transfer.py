"""`backstory import` and `backstory export`."""

import io
import os
import sys
from typing import BinaryIO

import click

from backstory.app.background import worker_link
from backstory.cli import options, places
from backstory.cli.memory import holds
from backstory.cli.output import note, print_json, say
from backstory.memory import entry_lines, transfer
from backstory.store import ids
from backstory.text.clean import counted

_NAMED = 3


@click.command("import", epilog="Example: backstory import entries.jsonl")
@click.argument("file", type=click.File("rb"))
@click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Entries that name no scope hold in this directory's project.",
)
@options.as_json
def import_entries(file: BinaryIO, cwd: str | None, as_json: bool) -> None:
    """Add the entries in FILE, or with - on stdin.

    A bad line refuses the whole file. If an import is interrupted, run it again to finish it.

    Each line is a JSON object with "text", "kind", "cues" and one of "cwd", "domain" and
    "everywhere": true. What `export` writes is read back whole.
    """
    unknown: set[str] = set()
    text = io.TextIOWrapper(file, encoding="utf-8", errors="surrogateescape")
    lines = list(entry_lines.read(text, cwd and os.path.abspath(cwd), unknown))
    if any(line.hold for _, line in lines):
        holds.refuse_from_agent()
    with places.writing() as store:
        done = transfer.import_lines(store, lines)
        worker_link.announce_entries(store.home)
    if as_json:
        print_json({"ids": done.ids, "new": done.new, "more": False})
    there = len(done.ids) - done.new - done.purged
    note(
        f"Imported {counted(done.new, 'entry', 'entries')}"
        + (f"; {there:,} already there." if there else ".")
    )
    if done.purged:
        note(f"Left out {counted(done.purged, 'entry', 'entries')} that you purged.")
    if unknown:
        note(f"Ignored keys that mean nothing here: {', '.join(sorted(unknown)[:10])}.")
    if done.absent:
        others = f" and {len(done.absent) - _NAMED} more" if len(done.absent) > _NAMED else ""
        note(
            f"Not on this machine: {', '.join(done.absent[:_NAMED])}{others}. Their entries are kept for them."
        )


@click.command(epilog="Example: backstory export > entries.jsonl")
@click.option("--cwd", type=options.DIRECTORY, metavar="DIR", help="Only this directory's project.")
@click.option("--global", "all_projects", is_flag=True, help="All entries. This is the default.")
@click.option("--session", metavar="ID", help="Write this session as Markdown instead.")
def export(cwd: str | None, all_projects: bool, session: str | None) -> None:
    """Write entries to stdout as JSON Lines, forgotten and superseded ones too."""
    if (cwd is not None) + all_projects + (session is not None) > 1:
        raise click.UsageError("Choose one of --cwd, --global and --session.")
    with places.reading() as store:
        if session is None:
            project = places.project(store, cwd).id if cwd is not None else None
            sys.stdout.writelines(f"{line}\n" for line in transfer.export(store, project))
            return
        from backstory.archive.markdown import document  # its parser is slow to import

        for number, block in enumerate(document(store, ids.session(store, session))):
            say(f"\n{block}" if number else block)
