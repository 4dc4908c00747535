"""`backstory show`."""

import os
from contextlib import nullcontext

import click

from backstory.app.views import descriptions, json_forms
from backstory.app.views import recaps as recap_views
from backstory.archive.recaps import recap
from backstory.cli import options, places
from backstory.cli.output import fields, paged, print_json, say, table
from backstory.memory import stale
from backstory.model import Entry, Recall, Session, Step
from backstory.recall.account import account
from backstory.store import ids
from backstory.store.archive import sessions, steps
from backstory.store.database import Store
from backstory.store.memory import entries


@click.command(epilog="Example: backstory show ent_3f2a")
@click.argument("wanted", metavar="ID")
@options.as_json
def show(wanted: str, as_json: bool) -> None:
    """Open an entry, session, turn or recall. Any unique start of its id will do."""
    with nullcontext() if as_json else paged(), places.reading() as store:
        match ids.anything(store, wanted):
            case Entry() as entry:
                _entry(store, entry, as_json)
            case Session() as session:
                _session(store, session, as_json)
            case Step() as step:
                _step(store, step, as_json)
            case Recall() as recall:
                _recall(store, recall, as_json)


def _entry(store: Store, entry: Entry, as_json: bool) -> None:
    if as_json:
        (entry,) = stale.marked(store, [entry], os.getcwd(), stale.AT_LEISURE)
        print_json(
            json_forms.entry(entry) | {"versions": [each.id for each in entries.versions(store, entry.id)]}
        )
    else:
        fields(descriptions.entry(store, entry, os.getcwd()))
        say(f"\n{entry.text}")


def _session(store: Store, session: Session, as_json: bool) -> None:
    turns, children = (
        steps.of_session(store, session.number),
        [each.id for each in sessions.children(store, session)],
    )
    found = recap.of(store, session)
    if as_json:
        print_json(
            json_forms.session(session)
            | {"recap": recap_views.as_json(found)}
            | {"subagents": children, "turns": list(map(json_forms.step, turns)), "more": False}
        )
        return
    fields(
        descriptions.session(store, session) | {"sub-agents": ", ".join(children)} | recap_views.facts(found)
    )
    for turn in turns:
        _print_turn(turn)


def _step(store: Store, step: Step, as_json: bool) -> None:
    session = sessions.numbered(store, step.session)
    question = steps.question_of(store, step)
    if as_json:
        about = {"session": session.id, "agent": session.agent, "rewound": step.rewound, "question": question}
        print_json(json_forms.step(step) | about)
    else:
        fields(descriptions.session(store, session) | {"question": question})
        _print_turn(step)


def _print_turn(turn: Step) -> None:
    say(f"\n{descriptions.turn_heading(turn)}", bold=True, fg="cyan" if turn.role == "user" else None)
    say("\n".join(filter(None, [*turn.paths, turn.text, turn.failure])))


def _recall(store: Store, recall: Recall, as_json: bool) -> None:
    found = account(store, recall)
    if as_json:
        print_json(json_forms.recall(found))
        return
    fields(descriptions.recall(store, found))
    if found.items:
        say()
        table(list(map(descriptions.handed, found.items)), ["item", "score", "use", "text"])
