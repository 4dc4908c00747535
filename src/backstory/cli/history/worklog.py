"""`backstory worklog`."""

import os

import click

from backstory.agents import named
from backstory.app import search as searching
from backstory.archive import worklog as work
from backstory.cli import options, places
from backstory.cli.history.search import opened
from backstory.cli.output import note, note_more, print_json, say
from backstory.model import Session, Step
from backstory.projects.identity import seen_from
from backstory.store import ids
from backstory.text import times
from backstory.text.clean import one_line

_LINE_CHARS = 160


@click.command(epilog="Example: backstory worklog --since 24h --failed")
@click.argument("session", required=False)
@click.option("--failed", is_flag=True, help="Only the actions that failed.")
@click.option("--agent", metavar="AGENT", help="Only this agent's sessions.")
@click.option("--since", metavar="TIME", help="Only what was done since 7d, yesterday, monday or a date.")
@options.cwd
@options.all_projects
@options.limit(100)
@options.as_json
def worklog(
    session: str | None,
    failed: bool,
    agent: str | None,
    since: str | None,
    cwd: str,
    all_projects: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List the latest commands run and files touched, in one session or in this project."""
    start = times.parse_limit(since) if since else None
    with opened() as store:
        behind = searching.catch_up(store, os.environ)
        if session:
            found = work.of_session(
                store, ids.session(store, session), limit=limit, since=start, failed=failed
            )
        else:
            project = places.listed_project(store, cwd, all_projects)
            found = work.of_project(
                store, project, limit=limit, agent=agent and named(agent).name, since=start, failed=failed
            )
    if as_json:
        print_json(searching.worklog_json(found) | {"index_partial": behind})
        return
    if behind:
        note(behind)
    for each in found.work:
        say(f"{each.session.id}  {each.session.agent}  {each.session.title}", bold=True)
        for action in each.actions:
            _print_action(action, each.session)
    if not any(each.actions for each in found.work):
        note("No such actions in this session." if session else "No such actions here. Try --global.")
    note_more(found.more)


def _print_action(action: Step, session: Session) -> None:
    paths = [seen_from(session.cwd, path) for path in action.paths]
    say(
        f"  {times.minute(action.at)}  {action.tool}  {one_line(' '.join([*paths, action.text]), _LINE_CHARS)}"
    )
    if action.failure is not None:
        say(f"{'':20}failed: {action.failure}", fg="red")
