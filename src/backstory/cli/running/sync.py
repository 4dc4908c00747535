"""`backstory sync`."""

import os
from collections.abc import Sequence

import click

from backstory.app import refresh, upgrade
from backstory.app.sync import hub
from backstory.cli import options, places
from backstory.cli.output import note, print_json, progress_bar
from backstory.errors import BackstoryError
from backstory.replication.membership import is_joined, is_relay
from backstory.settings import kept_exclusions_path
from backstory.store.archive.sources import Reading
from backstory.text.clean import counted

_PROBLEMS_SHOWN = 10


@click.command(epilog="Example: backstory sync")
@click.option("--background", is_flag=True, hidden=True)
@click.option("--reread", is_flag=True, help="Read every log again, with today's readers.")
@options.as_json
def sync(background: bool, reread: bool, as_json: bool) -> None:
    """Read what is new in the agents' logs and memory files, and exchange with the hub, if any."""
    if background:
        refresh.run_in_background()
        return
    with places.writing() as store, progress_bar("Reading logs") as advance:
        if reread:
            upgrade.reread(store)
        done = refresh.refresh(store, os.environ, advance)
        joined = hub.state(store)
    read, exchanged = done
    if as_json:
        counts = {"logs": read.logs, "memory_files": read.memory_files, "sessions": read.sessions}
        print_json(
            counts
            | {
                "hub": exchanged._asdict() if is_joined(store.home) else None,
                "problems": list(map(problem_json, read.problems)),
                "more": False,
            }
        )
    elif read.logs or read.memory_files:
        files = f"{counted(read.logs, 'log')} and {counted(read.memory_files, 'memory file')}"
        note(f"Read {files}; {counted(read.sessions, 'session')} changed.")
    else:
        note("Nothing new in the logs.")
    if not as_json and os.path.exists(kept := kept_exclusions_path(store.home)):
        note(f"The exclusions in {kept} hold until you delete them there.")
    note_problems(read.problems)
    if joined and joined.set_aside and not as_json:
        note(f"{hub.describe_set_aside(joined)}. `backstory hub retry` tries again.")
    if exchanged.error:
        raise BackstoryError(exchanged.error)
    if exchanged.restored:
        note("The hub had lost changes, as after a restore, and was offered them again.")
    if is_relay(store.home) and not as_json:
        note("All is sent to the hub. This relay keeps no sessions.")
    elif is_joined(store.home) and not as_json:
        note(f"Sent {counted(exchanged.sent, 'change')} to the hub, and received {exchanged.received:,}.")


def problem_json(reading: Reading) -> dict[str, object]:
    return {
        "path": reading.path,
        "agent": reading.agent,
        "failed": bool(reading.failed),
        "bad_records": reading.bad_records,
        "problem": reading.problem,
    }


def note_problems(problems: Sequence[Reading]) -> None:
    for each in problems[:_PROBLEMS_SHOWN]:
        what = "Could not read" if each.failed else f"Skipped {counted(each.bad_records, 'record')} in"
        note(f"{what} {each.path}: {each.problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        note(f"And {len(problems) - _PROBLEMS_SHOWN} more; `backstory status --json` lists them all.")
