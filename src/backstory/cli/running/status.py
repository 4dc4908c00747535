"""`backstory status`."""

import os

import click

from backstory import log, settings
from backstory.app import upgrade
from backstory.app.background import worker_control
from backstory.app.health.status import Health, health
from backstory.app.sync import hub
from backstory.cli import options, places
from backstory.cli.output import fields, note, print_json, say, table
from backstory.cli.running.sync import note_problems, problem_json
from backstory.errors import StoreError
from backstory.memory import switches
from backstory.store import database
from backstory.store.memory import entries
from backstory.text import times


@click.command(epilog="Example: backstory status")
@options.as_json
def status(as_json: bool) -> None:
    """Show what was read from each agent, when its hooks last ran, and what went wrong."""
    home = settings.backstory_home(os.environ)
    errors = log.last_errors(home)
    try:
        with places.reading() as store:
            agents, saved = health(store, os.environ), entries.count(store)
            joined, outdated = hub.state(store), upgrade.remaining(store)
            paused = switches.is_paused(store, places.project(store, os.getcwd()).id)
    except StoreError:
        _note_errors(errors)
        raise
    worker = worker_control.summary(settings.load(os.environ))
    if as_json:
        listed = [
            {"source": source, "at": at, "message": message} for source, (at, message) in errors.items()
        ]
        print_json(
            {
                "home": home,
                "entries": saved,
                "paused": paused,
                "hub": joined and joined._asdict(),
                "worker": worker._asdict(),
                "upgrade": [part._asdict() for part in outdated],
                "agents": list(map(_json, agents)),
                "errors": listed,
                "more": False,
            }
        )
        return
    size = os.path.getsize(database.path(home)) if os.path.exists(database.path(home)) else 0
    fields(
        {
            "store": f"{home} ({size / 1e6:.1f} MB)",
            "entries": saved,
            "worker": worker.sentence,
            "hub": joined and hub.describe(joined),
            "plugin": ", ".join(each.agent.title for each in agents if each.has_plugin) or None,
            "upgrade": upgrade.describe(outdated) if outdated else None,
            "recall": "paused in this project" if paused else None,
        }
    )
    say()
    if rows := [_row(each) for each in agents if each.installed or each.sessions or each.last_hook]:
        table(rows, ["agent", "sessions", "files read", "failed", "bad records", "last hook", "last recall"])
    else:
        note("No agent was found.")
    note_problems([reading for each in agents for reading in each.troubled])
    for each in agents:
        _note_unknown_types(each)
    _note_errors(errors)


def _note_unknown_types(each: Health) -> None:
    if named := [f"{name} ({records:,})" for name, records in each.unknown_types.items()]:
        rest = f", and {len(named) - 5} more" if len(named) > 5 else ""
        note(
            f"Records of unknown types in {each.agent.title}'s logs were skipped: {', '.join(named[:5])}{rest}."
        )


def _note_errors(errors: dict[str, tuple[str, str]]) -> None:
    for source, (at, message) in errors.items():
        note(f"Last error of {source}, at {at}: {message}")


def _row(each: Health) -> list[str]:
    counts = each.sessions, each.files, each.failed, each.bad_records
    seen = (times.ago(at) if at else "never" for at in (each.last_hook, each.last_recall))
    return [each.agent.name, *(f"{count:,}" for count in counts), *seen]


def _json(each: Health) -> dict[str, object]:
    return {
        "id": each.agent.name,
        "installed": each.installed,
        "plugin": each.has_plugin,
        "sessions": each.sessions,
        "files_read": each.files,
        "files_failed": each.failed,
        "bad_records": each.bad_records,
        "unknown_types": each.unknown_types,
        "last_hook": each.last_hook and times.iso(each.last_hook),
        "last_recall": each.last_recall and times.iso(each.last_recall),
        "problems": list(map(problem_json, each.troubled)),
    }
