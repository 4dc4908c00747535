"""`backstory projects`."""

import click

from backstory.cli import options, places
from backstory.cli.output import note, note_more, print_json, table
from backstory.store import projects as stored
from backstory.text import times


@click.group(invoke_without_command=True, epilog="Example: backstory projects --json")
@options.limit(100)
@options.as_json
@click.pass_context
def projects(context: click.Context, limit: int, as_json: bool) -> None:
    """List all projects, the most recently used first, or merge two."""
    if context.invoked_subcommand:
        return
    with places.reading() as store:
        found = stored.listed(store)
    if as_json:
        print_json({"projects": list(map(_json, found[:limit])), "more": len(found) > limit})
    elif found:
        table(list(map(_row, found[:limit])), ["id", "name", "sessions", "entries", "last", "where"])
        note_more(len(found) > limit)
    else:
        note("No projects yet. Run `backstory sync`.")


def _json(summary: stored.Summary) -> dict[str, object]:
    counts = {"sessions": summary.sessions, "entries": summary.entries}
    return (
        summary.project._asdict() | counts | {"paths": summary.paths, "last_at": times.iso(summary.last_at)}
    )


def _row(summary: stored.Summary) -> list[str]:
    project = summary.project
    where = "  ".join(filter(None, [project.path, project.remote]))
    return [
        project.id,
        project.name,
        str(summary.sessions),
        str(summary.entries),
        times.day(summary.last_at),
        where,
    ]


@projects.command(epilog="Example: backstory projects merge ~/code/acme-old ~/code/acme")
@click.argument("project")
@click.argument("other")
@options.as_json
def merge(project: str, other: str, as_json: bool) -> None:
    """Make two projects one, for good. Name each by its id, its folder or its name."""
    with places.writing() as store, store.writing():
        first, second = stored.named(store, project), stored.named(store, other)
        if first.id != second.id:
            stored.merge(store, first.id, second.id)
        merged = stored.get(store, first.id)
    if as_json:
        print_json(merged._asdict())
    elif first.id == second.id:
        note(f"These are already one project, {merged.id}.")
    else:
        note(f"{first.path} and {second.path} are now one project, {merged.id}.")
