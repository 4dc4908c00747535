"""`backstory recap` and `backstory handoff`."""

import os

import click

from backstory import settings as configuration
from backstory.agents import named
from backstory.app import search
from backstory.app.views import recaps as views
from backstory.archive.recaps import recap as recaps
from backstory.cli import options, places
from backstory.cli.history.sessions import note_later_headless
from backstory.cli.output import fields, note, print_json, say
from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Session
from backstory.store import ids
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.text import times
from backstory.text.phrasing import goal as goals


@click.command(epilog="Example: backstory recap 03339b05")
@click.argument("session", required=False)
@options.cwd
@options.as_json
def recap(session: str | None, cwd: str, as_json: bool) -> None:
    """Say what a session was for and where it ended.

    Without SESSION, it is this project's latest. All that is shown is quoted from the session.
    """
    with places.fresh() as store:
        found = recaps.of(store, _session(store, session, cwd))
    if as_json:
        print_json(views.as_json(found))
        return
    about = f"{found.session.id} ({found.session.agent}, {times.minute(found.session.last_at)})"
    is_named = not (found.goal and goals.is_title(found.session.title, found.goal.text))
    fields(
        {"session": about, "title": found.session.title if is_named else None, "branch": found.branch}
        | views.facts(found)
    )


@click.command(epilog="Example: backstory handoff --to codex")
@click.argument("session", required=False)
@click.option("--to", "agent", metavar="AGENT", help="Start this agent on it, in the session's folder.")
@options.cwd
@options.as_json
def handoff(session: str | None, agent: str | None, cwd: str, as_json: bool) -> None:
    """Print what another agent needs to carry on with a session, or start that agent.

    Without SESSION, it is this project's latest. Where the session's folder is not on this device, the agent
    starts in the current one, if that is of the same project.
    """
    from backstory.app import handing_off
    from backstory.recall.handoff import compose
    from backstory.system.processes import run_instead

    if agent is not None and as_json:
        raise InvalidInputError("Choose either --to or --json.")
    settings = configuration.load(os.environ)
    with places.fresh() as store:
        found = _session(store, session, cwd)
        text = compose(store, settings, found).text
        if agent is None:
            print_json({"session": found.id, "text": text}) if as_json else say(text)
            return
        target = named(agent)
        start = handing_off.prepare(store, settings, os.environ, found, target, os.path.abspath(cwd))
    if start.folder != found.cwd:
        note(
            f"The session's folder, {found.cwd}, is not here. What it left uncommitted or unpushed is missing."
        )
    note(f"Starting {target.title} in {start.folder} on: {found.title or found.id}")
    run_instead(start.command, start.folder)


def _session(store: Store, wanted: str | None, cwd: str) -> Session:
    """The session named, or the project's latest, with what is new in the logs read first."""
    if behind := search.catch_up(store, os.environ):
        note(f"The latest turns may be missing. {behind}")
    if wanted is not None:
        return ids.session(store, wanted)
    project = places.project(store, cwd)
    note_later_headless(store, project.id)
    for session in sessions.listed(store, project.id, limit=1):
        return session
    raise NotFoundError(
        f"Project {project.name} has no session yet. `backstory sessions --global` lists others."
    )
