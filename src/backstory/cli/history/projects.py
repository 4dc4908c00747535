"""`backstory projects`."""

from typing import Any

import click

from backstory.cli import options, places
from backstory.cli.output import note, note_more, print_json, say, table
from backstory.errors import InvalidInputError
from backstory.projects import checkouts
from backstory.store import projects as stored
from backstory.store.projects import known, splitting
from backstory.text import times
from backstory.text.clean import counted


@click.group(invoke_without_command=True, epilog="Example: backstory projects --json")
@options.limit(100)
@options.as_json
@click.pass_context
def projects(context: click.Context, limit: int, as_json: bool) -> None:
    """List all projects, the most recently used first, or merge or split them."""
    if context.invoked_subcommand:
        return
    with places.reading() as store:
        found = stored.listed(store)
        names = {each.project.id: each.project.name for each in found[:limit]}
        groups = checkouts.relatives(known.every_checkout(store))
        related = [shown for group in groups if len(shown := [each for each in group if each in names]) > 1]
        mixed = [each for each in known.mixed(store) if each in names]
    if as_json:
        doubts = {"related": related, "mixed": mixed}
        print_json({"projects": list(map(_json, found[:limit])), **doubts, "more": len(found) > limit})
    elif found:
        table(list(map(_row, found[:limit])), ["id", "name", "sessions", "entries", "last", "where"])
        note_more(len(found) > limit)
        for group in related:
            note(
                f"{', '.join(names[each] for each in group)} began alike and are kept apart. "
                f"If they are one: backstory projects merge {group[0]} {group[1]}"
            )
        for each in mixed:
            note(
                f"{names[each]} holds repositories whose remotes have parted. See: backstory projects split {each}"
            )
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
    """Make two projects one. Name each by its id, its folder or its name."""
    with places.writing() as store, store.writing():
        first, second = stored.named(store, project), stored.named(store, other)
        if first.id != second.id or first.id in known.mixed(store):  # which confirms that it is one
            stored.merge(store, first.id, second.id)
        merged = stored.get(store, first.id)
    if as_json:
        print_json(merged._asdict())
    elif first.id == second.id:
        note(f"These are already one project, {merged.id}.")
    else:
        note(f"{first.path} and {second.path} are now one project, {merged.id}.")


@projects.command(epilog="Example: backstory projects split ~/clients/acme --yes")
@click.argument("project")
@options.yes
@options.as_json
def split(project: str, yes: bool, as_json: bool) -> None:
    """Make a project of each remote that this one holds, and of each folder without one.

    Sessions follow their folders, and entries the folders that they came from. What cannot be told stays
    behind, where none of the new projects sees it. Without --yes it only shows what would go where.
    """
    with places.writing() as store, store.writing():
        found = stored.named(store, project)
        plan = splitting.plan(store, found.id)
        if len(plan.sides) < 2:
            raise InvalidInputError(
                f"{found.name} holds only one repository or folder, so there is nothing to split."
            )
        if yes:
            splitting.split(store, plan)
    sides: list[dict[str, Any]] = [_side(plan, each) | {"id": each if yes else None} for each in plan.sides]
    unsorted = _side(plan, None)
    if as_json:
        print_json({"id": found.id, "split": yes, "projects": sides, "unsorted": unsorted, "more": False})
        return
    say(f"Split {found.id} into:" if yes else f"Would split {found.id} into:")
    for side in sides:
        say("  " + "  ".join(filter(None, [side["id"], *side["folders"], side["remote"], _amounts(side)])))
    if unsorted["sessions"] or unsorted["entries"]:
        say(f"Of unknown origin, and left in {found.id}: {_amounts(unsorted)}")
    if unsorted["entries"]:
        say(f"  {' '.join(unsorted['entries'])}")
        note("Read one with `backstory show ID`, and place it with `backstory amend ID --cwd DIR`.")
    if not yes:
        note("Nothing was changed. Add --yes to go ahead; `backstory projects merge` undoes it.")


def _side(plan: splitting.Plan, name: str | None) -> dict[str, Any]:
    """What goes to one of the new projects or, for None, to none of them."""
    own = plan.sides.get(name or "", [])
    return {
        "folders": [each.path for each in own],
        "remote": next((each.remote for each in own if each.remote), None),
        "sessions": sum((side or None) == name for side in plan.belongings.sessions.values()),
        "entries": [entry for entry, side in plan.belongings.entries.items() if (side or None) == name],
    }


def _amounts(side: dict[str, Any]) -> str:
    return f"{counted(side['sessions'], 'session')}, {counted(len(side['entries']), 'entry', 'entries')}"
