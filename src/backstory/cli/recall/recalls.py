"""Previewing recall, reading the ledger, and marking what was not relevant."""

import os

import click

from backstory import settings as configuration
from backstory.agents import named
from backstory.app.hooks.preview import load_meaning, preview
from backstory.app.views import json_forms
from backstory.cli import options, places
from backstory.cli.output import note, note_more, print_json, say, table
from backstory.memory.feedback import mark
from backstory.recall.account import Account, accounts
from backstory.recall.ask import EarlierSession, Handover, scope_of
from backstory.store import recalls as ledger
from backstory.text import times
from backstory.text.clean import one_line


@click.command(epilog='Example: backstory recall --prompt "why do webhooks retry?" --explain')
@click.option("--prompt", metavar="TEXT", help="Match this prompt; - reads it from stdin.")
@click.option("--agent", metavar="AGENT", help="As this agent would get it.")
@click.option("--explain", is_flag=True, help="Show each candidate, and the gate that stopped it.")
@click.option(
    "--hook", metavar="AGENT", expose_value=False, help="Answer an agent's hook, from its payload on stdin."
)
@options.cwd
@options.as_json
def recall(prompt: str | None, agent: str | None, explain: bool, cwd: str, as_json: bool) -> None:
    """Preview the brief, or what a prompt would bring. Nothing is recorded."""
    settings, cwd = configuration.load(os.environ), os.path.abspath(cwd)
    text = None if prompt is None else options.text_or_stdin(prompt)
    with places.reading() as store:
        places.project(store, cwd)  # refuses a mistyped directory
        here = scope_of(store, settings.domain, cwd, record=False)
        meaning = load_meaning(settings) if text else None
        handover = preview(
            store, settings, here, agent=agent and named(agent).name, cwd=cwd, text=text, meaning=meaning
        )
    if as_json:
        print_json(json_forms.handover(handover, explain=explain))
        return
    if handover.text:
        say(handover.text)
    note(f"Quiet: {handover.quiet}." if handover.quiet else f"{handover.tokens} of {handover.budget} tokens.")
    if explain and text:
        _explain(handover, "words and meaning" if meaning else "words alone")
        floors = f"{settings.prompt_min_score:.2f} for entries, and {settings.earlier_min_score:.2f}"
        say(f"\nThe floor is {floors} for sessions.")
    if explain and handover.earlier:
        say()
        table(
            list(map(_earlier_row, handover.earlier)),
            ["earlier session", "score", "outcome", "shared", "title"],
        )


def _earlier_row(each: EarlierSession) -> list[str]:
    shared = ", ".join(filter(None, [*each.reasons, " ".join(each.words[:6])]))
    outcome = each.stopped_by or "handed over"
    return [each.session.id, f"{each.score:.2f}", outcome, shared or "-", one_line(each.session.title, 50)]


def _explain(handover: Handover, basis: str) -> None:
    rows = [
        [
            each.entry.id,
            f"{each.score:.2f}",
            each.stopped_by or "handed over",
            " ".join(each.words[:6]) or "-",
            one_line(each.entry.first_line, 60),
        ]
        for each in handover.candidates
    ]
    say(f"\nScored on {basis}." if rows else f"No entry was a candidate, on {basis}.")
    if rows:
        table(rows, ["candidate", "score", "outcome", "shared words", "text"])


@click.command(epilog="Example: backstory recalls --limit 5")
@click.option("--all", "quiet_too", is_flag=True, help="Add the times when nothing was handed over.")
@options.cwd
@options.all_projects
@options.limit(20)
@options.as_json
def recalls(quiet_too: bool, cwd: str, all_projects: bool, limit: int, as_json: bool) -> None:
    """List what was handed to agents, newest first."""
    with places.reading() as store:
        project = places.listed_project(store, cwd, all_projects)
        found = ledger.listed(store, project, quiet_too=quiet_too, limit=limit + 1)
        listed = accounts(store, found[:limit])
    if as_json:
        print_json({"recalls": list(map(json_forms.recall, listed)), "more": len(found) > limit})
    elif found:
        table(
            list(map(_row, listed)),
            ["id", "time", "agent", "kind", "items", "used", "tokens", "prompt"],
            cut=100,
        )
        note_more(len(found) > limit)
    else:
        note("No recalls here. Try --global or --all; `backstory status` shows whether hooks run.")


def _row(found: Account) -> list[str]:
    value = found.recall
    counts = len(found.items), sum(each.used for each in found.items), value.tokens
    said = (f"({value.quiet}) " if value.quiet else "") + (found.prompt.text if found.prompt else "")
    return [value.id, times.minute(value.at), value.agent, value.kind, *map(str, counts), said]


@click.command(epilog="Example: backstory feedback rcl_4be1 ent_91c0")
@click.argument("recall")
@click.argument("item", metavar="ID")
@click.option("--undo", is_flag=True, help="Take the mark back.")
@options.as_json
def feedback(recall: str, item: str, undo: bool, as_json: bool) -> None:
    """Mark an entry or an earlier session as not relevant to a prompt.

    It stops coming up for prompts like the one that brought it in RECALL, and still comes up for others.
    `backstory recalls` lists both ids.
    """
    with places.writing() as store:
        marked, entry = mark(store, recall, item, undo=undo)
    if as_json:
        print_json({"recall": marked.id, "id": entry.id, "relevant": undo})
    elif undo:
        note(f"{entry.id} can come up again for prompts like that one.")
    else:
        note(f"{entry.id} will not come up for prompts like that one. Add --undo to take this back.")
