"""Showing a suggestion, and `backstory suggestions review`: one key for each."""

import sys
from collections.abc import Sequence

import click

from backstory.cli import options, places
from backstory.cli.output import note, say
from backstory.errors import InvalidInputError
from backstory.memory import review as reviewing
from backstory.memory import suggestions
from backstory.store import projects
from backstory.store.database import Store
from backstory.store.memory import entries
from backstory.store.memory.suggestions import Suggestion, Verdict
from backstory.text import times
from backstory.text.clean import counted, one_line

_HELP = (
    "a accept · r reject · s skip · A accept all the rest · u undo · q save and quit · Ctrl+C save nothing"
)
_KEYS: dict[str, Verdict | None] = {"a": "accepted", "r": "rejected", "s": None, " ": None}
_ENTER = ("\r", "\n")


def show(store: Store, suggestion: Suggestion) -> None:
    scope = suggestion.scope
    where = projects.get(store, scope.project).name if scope.project else scope.domain or "everywhere"
    # In full: this is the text that the user is asked to stand behind.
    verdict = "" if suggestion.status == "waiting" else f"({suggestion.status}) "
    say(f"{suggestion.id}  {verdict}{suggestion.text}".replace("\n", "\n    "))
    if suggestion.reason != "forget" and (old := entries.get(store, suggestion.entry or "")):
        say(f"    replaces {old.id}: {one_line(old.text, 300)}", fg="yellow")
    say(
        f"    {suggestion.kind}, {where}; {suggestions.why(suggestion)}, {times.ago(suggestion.at)}", dim=True
    )
    for other in suggestion.conflicts:
        age = "newer" if other.at > suggestion.at else "older"
        say(f"    in conflict with the {age} {other.id}: {one_line(other.text, 300)}", fg="yellow")
    if suggestion.triggers.patterns:
        say(f"    brought up at: {'; '.join(suggestion.triggers.patterns)}", dim=True)
    if suggestion.quotation:
        say(f'    "{one_line(suggestion.quotation, 300)}" ({suggestion.turns[0]})', dim=True)


@click.command(epilog="Example: backstory suggestions review --global")
@options.cwd
@options.all_projects
def review(cwd: str, all_projects: bool) -> None:
    """Go through the suggestions with one key for each. Nothing is saved before the end."""
    if not sys.stdin.isatty():
        raise InvalidInputError("Reviewing needs a terminal. Use `backstory suggestions accept` or `reject`.")
    with places.reading() as store:
        project = places.listed_project(store, cwd, all_projects)
        if not (found := suggestions.waiting(store, project, limit=reviewing.MOST)):
            note("No suggestion waits.")
            return
        note(_HELP)
        verdicts = _ask(store, found)
    with places.writing() as store:
        done = reviewing.settle(store, verdicts)
        left = suggestions.count(store, project)
    for problem in done.problems:
        note(problem)
    say(done.summary + (f" {counted(left, 'suggestion waits', 'suggestions wait')}." if left else ""))


def _ask(store: Store, found: Sequence[Suggestion]) -> dict[str, Verdict]:
    chosen: list[Verdict | None] = []  # for the suggestions so far
    starts: list[int] = []  # how many were chosen before each key, which is where its undo returns to
    while True:
        rest = found[len(chosen) :]
        if rest:
            say(f"\n{len(chosen) + 1} of {len(found)}", bold=True)
            show(store, rest[0])
        else:
            counts = f"accept {chosen.count('accepted')} and reject {chosen.count('rejected')}"
            say(f"\nEnter to {counts}, or u to undo.", bold=True)
        key = _key(["q", "u", *([*_KEYS, "A"] if rest else _ENTER)])
        if key in ("q", *_ENTER):
            return {each.id: verdict for each, verdict in zip(found, chosen, strict=False) if verdict}
        if key == "u":
            del chosen[starts.pop() if starts else 0 :]
            continue
        starts.append(len(chosen))
        if key == "A":
            chosen += _accept_all(rest)
        else:
            chosen.append(_KEYS[key])
            say(f"    → {_KEYS[key] or 'skipped'}", fg="green" if key == "a" else None)


def _key(allowed: Sequence[str]) -> str:
    while (key := click.getchar()) not in allowed:
        if not key:  # the terminal has gone
            raise click.Abort
        note(_HELP)
    return key


def _accept_all(rest: Sequence[Suggestion]) -> list[Verdict | None]:
    """Lists them, so that none is saved unseen."""
    for each in rest:
        verdict = "accepted" if reviewing.only_adds(each) else "skipped, as it needs a key of its own"
        say(f"    → {verdict}: {each.text}".replace("\n", "\n      "))
    return ["accepted" if reviewing.only_adds(each) else None for each in rest]
