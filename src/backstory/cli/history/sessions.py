"""`backstory sessions`."""

import click

from backstory.agents import named
from backstory.app.views import json_forms
from backstory.cli import options, places
from backstory.cli.output import note, note_more, print_json, table
from backstory.model import Session
from backstory.store import projects
from backstory.store.archive import sessions as stored
from backstory.store.database import Store
from backstory.text import times


@click.command(epilog="Example: backstory sessions --agent codex --since 7d")
@click.option("--all", "every_kind", is_flag=True, help="Add sub-agent and headless sessions.")
@click.option("--agent", metavar="AGENT", help="Only this agent's sessions.")
@click.option("--since", metavar="TIME", help="Active since 7d, yesterday, monday or a date.")
@click.option("--until", metavar="TIME", help="Begun by then.")
@options.cwd
@options.all_projects
@options.limit(20)
@options.as_json
def sessions(
    every_kind: bool,
    agent: str | None,
    since: str | None,
    until: str | None,
    cwd: str,
    all_projects: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List this project's sessions with any agent, latest first."""
    first, last = times.period(since, until)
    with places.reading() as store:
        project = places.listed_project(store, cwd, all_projects)
        found = stored.listed(
            store,
            project,
            every_kind=every_kind,
            agent=agent and named(agent).name,
            since=first,
            until=last,
            limit=limit + 1,
        )
        if as_json:
            print_json(
                {"sessions": [json_forms.session(each) for each in found[:limit]], "more": len(found) > limit}
            )
        elif found:
            table(
                [_row(store, each) for each in found[:limit]],
                ["id", "agent", "last", "turns", "project", "title"],
            )
            note_more(len(found) > limit)
            if not every_kind:
                note_later_headless(store, project)
        else:
            note("No sessions here. Try --global or --all, or run `backstory sync`.")


def note_later_headless(store: Store, project: str | None) -> None:
    """Says so if the very latest session is one that is passed over, since the user may be looking for it."""
    for latest in stored.listed(store, project, every_kind=True, limit=1):
        if latest.kind == "headless":
            note(
                f"The latest session, {latest.id}, was headless. `backstory sessions --all` lists those too."
            )


def _row(store: Store, session: Session) -> list[str]:
    project = projects.get(store, session.project).name if session.project else "-"
    kind = f"({session.kind}) " if session.kind in ("headless", "subagent") else ""
    return [
        session.id,
        session.agent,
        times.minute(session.last_at),
        str(session.turns),
        project,
        kind + session.title,
    ]
