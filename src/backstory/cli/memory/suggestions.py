"""`backstory suggestions`."""

from collections.abc import Sequence

import click

from backstory.cli import options, places
from backstory.cli.memory.review import review, show
from backstory.cli.output import note, note_more, print_json, say
from backstory.errors import InvalidInputError
from backstory.memory import suggestions as memory
from backstory.memory import verdicts
from backstory.memory.entries import domain_scope
from backstory.model import ENTRY_KINDS, EVERYWHERE, EntryKind
from backstory.store.memory.suggestions import Suggestion
from backstory.text.clean import one_line

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")


@click.group(invoke_without_command=True, epilog="Example: backstory suggestions --global")
@click.option(
    "--decided", is_flag=True, help="List the accepted and rejected ones instead, the latest first."
)
@options.cwd
@options.all_projects
@options.limit(20)
@options.as_json
@click.pass_context
def suggestions(
    context: click.Context, decided: bool, cwd: str, all_projects: bool, limit: int, as_json: bool
) -> None:
    """List, accept and reject what could become entries. None is recalled until you accept it."""
    if context.invoked_subcommand:
        return
    with places.reading() as store:
        project = places.listed_project(store, cwd, all_projects)
        found = (memory.decided if decided else memory.waiting)(store, project, limit=limit + 1)
        if as_json:
            print_json(
                {"suggestions": [memory.as_json(each) for each in found[:limit]], "more": len(found) > limit}
            )
            return
        for each in found[:limit]:
            show(store, each)
    note_more(len(found) > limit)
    if decided:
        note("Take a verdict back with `backstory suggestions undo ID`." if found else "None is decided yet.")
        return
    note(
        "Decide with `backstory suggestions review`, `accept ID` or `reject ID`."
        if found
        else "No suggestion waits."
    )


suggestions.add_command(review)


@suggestions.command(
    epilog='Example: backstory suggestions accept sug_3f9a --text "Use pnpm, never npm" --pin'
)
@_ids
@click.option("--text", metavar="TEXT", help="Save these words instead.")
@click.option("--kind", type=click.Choice(ENTRY_KINDS, case_sensitive=False), help="Save it as this kind.")
@click.option("--everywhere", is_flag=True, help="Let it hold in every project.")
@click.option("--domain", metavar="NAME", help="Let it hold in this domain.")
@click.option("--cue", "cues", multiple=True, metavar="PHRASE", help="What you would type when it matters.")
@click.option("--pin", is_flag=True, help="Put it first in the brief.")
@click.option("--supersedes", metavar="ID", help="Let it replace this entry.")
@click.option("--force", is_flag=True, help="Save it although it is like another entry, or a forgotten one.")
@options.as_json
def accept(
    ids: Sequence[str],
    text: str | None,
    kind: EntryKind | None,
    everywhere: bool,
    domain: str | None,
    cues: Sequence[str],
    pin: bool,
    supersedes: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Do what is suggested. Of several, all are accepted or none."""
    if everywhere and domain is not None:
        raise InvalidInputError("Give --everywhere or --domain, not both.")
    if text is not None and len(ids) > 1:
        raise InvalidInputError("--text rewords one suggestion, so give one id.")
    if supersedes and len(ids) > 1:
        raise InvalidInputError("--supersedes lets one suggestion replace an entry, so give one id.")
    scope = EVERYWHERE if everywhere else None if domain is None else domain_scope(domain)
    with places.writing() as store, store.writing():
        done = [
            memory.accept(
                store,
                each,
                text=text,
                kind=kind,
                scope=scope,
                cues=cues,
                pinned=pin or None,
                supersedes=supersedes,
                force=force,
            )
            for each in dict.fromkeys(ids)
        ]
    if as_json:
        print_json({"entries": [{"id": entry.id, "status": entry.status} for entry in done], "more": False})
        return
    for entry in done:
        say(f"{'Forgot' if entry.forgotten else 'Saved'} {entry.id}  {one_line(entry.text, 80)}")


@suggestions.command(epilog="Example: backstory suggestions reject sug_3f9a sug_77c0")
@_ids
@options.as_json
def reject(ids: Sequence[str], as_json: bool) -> None:
    """Drop suggestions on every device, however often they are said again."""
    with places.writing() as store, store.writing():
        done = [memory.reject(store, each) for each in ids]
    _report("Rejected", done, as_json)


@suggestions.command(epilog="Example: backstory suggestions undo sug_3f9a")
@_ids
@options.as_json
def undo(ids: Sequence[str], as_json: bool) -> None:
    """Take verdicts back, and what accepting did. The suggestions wait again."""
    with places.writing() as store, store.writing():
        done = [verdicts.undo(store, each) for each in ids]
    _report("Waiting again:", done, as_json)


def _report(verdict: str, done: Sequence[Suggestion], as_json: bool) -> None:
    if as_json:
        print_json({"suggestions": [memory.as_json(each) for each in done], "more": False})
        return
    for each in done:
        say(f"{verdict} {each.id}  {one_line(each.text, 80)}")
