"""`backstory setup`."""

import os
import sys

import click

from backstory import settings as configuration
from backstory.app import refresh
from backstory.app.health import status
from backstory.app.hooks.preview import preview
from backstory.archive import profiles
from backstory.cli import options, places
from backstory.cli.output import note, progress_bar, say, table
from backstory.cli.running.agents import connect_agents
from backstory.cli.running.sync import note_problems
from backstory.cli.running.worker import fetch_model
from backstory.errors import BackstoryError
from backstory.memory import suggestions
from backstory.model import Scope
from backstory.settings import Settings
from backstory.store import projects
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.memory import entries
from backstory.text.clean import counted, one_line

_OFFERED = 5
_PROFILES = 100  # of the latest sessions, for the first brief


@click.command(epilog="Example: backstory setup --yes")
@options.yes
@click.option("--diff", is_flag=True, help="Show the changes to the agents' files line by line.")
def setup(yes: bool, diff: bool) -> None:
    """Read your history, fetch the embedding model, and connect your agents. Safe to run again."""
    settings = configuration.load(os.environ)
    with places.writing() as store:
        _step(1, "Reading your history")
        with progress_bar("Reading logs") as advance:
            note_problems(refresh.refresh(store, os.environ, advance).read.problems)
            profiles.update(store, _PROFILES)
        _report_found(store)
        _offer_suggestions(store, ask=not yes and sys.stdin.isatty())
        _step(2, "The embedding model")
        if settings.wants_worker:
            fetch_model(settings)
        else:
            note("Not needed with these settings.")
        _step(3, "What an agent will start with")
        _show_brief(store, settings)
    _step(4, "Connecting your agents")
    if not connect_agents(yes, diff):
        sys.exit(1)
    note('\nTry `backstory search "some words"`, or `backstory ui` to look around.')
    note(
        'To draw your rules, decisions and lessons from the history, tell an agent: "learn from my history".'
    )


def _step(number: int, title: str) -> None:
    click.secho(f"\n{number}/4  {title}", bold=True, err=True)


def _report_found(store: Store) -> None:
    found = [each for each in status.health(store, os.environ) if each.installed or each.sessions]
    if found:
        table([[each.agent.title, counted(each.sessions, "session")] for each in found])
    else:
        note("No agent's history was found. Backstory reads it once there is some.")
    if saved := entries.count(store):
        say(f"{counted(saved, 'entry', 'entries')}, with those from the agents' own memory files.")


def _offer_suggestions(store: Store, ask: bool) -> None:
    """Lists the best suggestions and, with `ask`, offers to keep each. --yes never accepts one."""
    if not (best := suggestions.waiting(store, None, limit=_OFFERED)):
        return
    say("\nThings you told an agent that may be worth keeping:")
    for each in best:
        where = projects.get(store, each.scope.project).name if each.scope.project else "everywhere"
        say(f"  {each.id}  ({where}) {one_line(each.text, 160)}")
        if ask and click.confirm("  Keep it?", default=False, err=True):
            try:
                note(f"  Saved as {suggestions.accept(store, each.id).id}.")
            except BackstoryError as error:
                note(f"  {error}")
    if waiting := suggestions.count(store, None):
        note(f"{counted(waiting, 'suggestion')} to look at: `backstory suggestions --global`.")


def _show_brief(store: Store, settings: Settings) -> None:
    """Prints the brief of this project if it has a history, else of the project last worked in."""
    here = places.project(store, os.getcwd())
    latest = sessions.listed(store, here.id, limit=1) or sessions.listed(store, None, limit=1)
    project = projects.get(store, latest[0].project) if latest and latest[0].project else here
    # The branch that is checked out there tells which session would be continued.
    folders = (latest[0].cwd if latest else None, project.path)
    cwd = next((each for each in folders if each and os.path.isdir(each)), None)
    note(f"In {cwd or project.path or project.name}:")
    say(preview(store, settings, Scope(project.id), cwd=cwd).text)
