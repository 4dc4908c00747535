"""`backstory purge` and `backstory redact`."""

import os

import click

from backstory.app import purge as erasing
from backstory.app.search import catch_up
from backstory.app.sync import hub
from backstory.cli import options, places
from backstory.cli.output import note, print_json, say, table
from backstory.errors import BackstoryError
from backstory.text.clean import counted, one_line

_COPIES_SHOWN = 10
_FOUND_CHARS = 60


@click.command(epilog="Example: backstory purge ent_3f2a --yes")
@click.argument("wanted", metavar="ID")
@click.option("--project", is_flag=True, help="Take ID as a project's folder or name.")
@options.yes
@options.as_json
def purge(wanted: str, project: bool, yes: bool, as_json: bool) -> None:
    """Delete an entry, turn, session or project for good, here and through the hub on every device.

    Without --yes it only shows what would go. An entry goes with all its versions, and a session with
    its sub-agents. To hide an entry and keep it, use `forget`.
    """
    with places.writing() if yes else places.fresh() as store:
        if behind := catch_up(store, os.environ):  # what is still unread would come in afterwards
            note(behind)
        plan = erasing.plan(store, wanted, project=project)
        exchanged = erasing.purge(store, plan.target) if yes else hub.ExchangeReport()
        beyond = erasing.out_of_reach(store)
    if as_json:
        facts: dict[str, object] = {
            "id": plan.target,
            "kind": plan.kind,
            "purged": yes,
            "counts": plan.counts._asdict(),
        }
        facts |= {} if yes else {"folders": plan.folders, "remotes": plan.remotes}
        print_json(facts | {"copies": plan.copies, "out_of_reach": beyond, "more": False})
    else:
        say(f"Purged {plan.kind} {plan.target}." if yes else f"Would purge {plan.kind} {plan.target}:")
        if not yes:  # what is to be gone is not printed once more, into a terminal or an agent's log
            say(f"  {plan.label}")
            for line in (
                *(f"folder {each}" for each in plan.folders),
                *(f"remote {each}" for each in plan.remotes),
            ):
                say(f"  {line}")
        say(f"  {_amounts(plan)}")
        if plan.copies:
            others = len(plan.copies) - _COPIES_SHOWN
            listed = ", ".join(plan.copies[:_COPIES_SHOWN]) + (f" and {others} more" if others > 0 else "")
            say(f"The same text stays in {listed}. Purge those too, or see `backstory redact`.")
    _close(yes, beyond, exchanged)


def _amounts(plan: erasing.PurgePlan) -> str:
    amounts = [
        counted(number, "entry" if plural == "entries" else plural[:-1], plural)
        for plural, number in plan.counts._asdict().items()
        if number
    ]
    return ", ".join(amounts) or "Nothing else is stored of it."


@click.command(epilog="Example: backstory redact --yes")
@options.limit(20)
@options.yes
@options.as_json
def redact(limit: int, yes: bool, as_json: bool) -> None:
    """Apply today's redaction patterns, yours too, to what is already stored.

    Add yours to redact_patterns in config.toml. Without --yes it only shows what would be blanked.
    """
    with places.writing() if yes else places.reading() as store:
        found = erasing.secrets(store)
        exchanged = erasing.redact(store, found) if yes else hub.ExchangeReport()
        beyond = erasing.out_of_reach(store)
    matches = sum(len(each.spans) for each in found)
    if as_json:
        texts = [{"id": each.target, "matches": len(each.spans)} for each in found[:limit]]
        print_json({"redacted": yes, "matches": matches, "texts": texts, "more": len(found) > limit})
    elif not found:
        note("Nothing that is stored matches a pattern.")
    else:
        amount = f"{counted(matches, 'match', 'matches')} in {counted(len(found), 'text')}"
        say(f"Blanked {amount}." if yes else f"Would blank {amount}:")
        if not yes:
            rows = [[each.target, one_line(each.first, _FOUND_CHARS)] for each in found[:limit]]
            table(rows, ["in", "first match"])
    if found:
        _close(yes, beyond, exchanged)


def _close(done: bool, beyond: list[str], exchanged: hub.ExchangeReport) -> None:
    note("\n  - ".join(["Out of Backstory's reach:", *beyond]))
    if not done:
        note("Nothing was changed. Add --yes to go ahead; it cannot be undone.")
    if exchanged.error:
        raise BackstoryError(
            f"It is erased here, but the hub has not been told; the next sync tries again. {exchanged.error}"
        )
