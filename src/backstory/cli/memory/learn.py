"""`backstory learn`."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from backstory import settings as configuration
from backstory.app.learning import readers, running
from backstory.app.learning.readers import Choice, Reader
from backstory.app.learning.running import Estimate, Order
from backstory.app.search import catch_up
from backstory.cli import options, places
from backstory.cli.output import note, print_json, progress_bar, say
from backstory.errors import InvalidInputError
from backstory.memory.learn import digest as digesting
from backstory.memory.learn import two_steps, undoing
from backstory.memory.learn.digest import SMALLEST_SIZE, USUAL_SIZE, Digest
from backstory.memory.learn.proposals import Run
from backstory.memory.learn.reply import ModelError
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.store.memory.learning import Wanted
from backstory.text import times
from backstory.text.clean import counted, one_line

_Command = TypeVar("_Command", bound=Callable[..., Any])

_accept = click.option(
    "--accept", is_flag=True, help="Save what passes the checks at once, marked as learnt."
)


def _selection(command: _Command) -> _Command:
    since = click.option("--since", metavar="TIME", help="Read nothing older, such as 30d or 2026-01-31.")
    size = click.option(
        "--digest-tokens",
        "size",
        type=click.IntRange(SMALLEST_SIZE, 200_000),
        default=USUAL_SIZE,
        metavar="N",
        help=f"Give the model at most N tokens at a time (default {USUAL_SIZE}).",
    )
    return options.cwd(options.all_projects(since(size(command))))


@click.group(invoke_without_command=True, epilog="Example: backstory learn --with claude-code --since 90d")
@click.option("--with", "agent", metavar="AGENT", help="Start this agent headless: claude-code, codex or pi.")
@click.option(
    "--url", metavar="URL", help="Ask this OpenAI-compatible server, with any key in BACKSTORY_LEARN_KEY."
)
@click.option("--model", metavar="M", help="The model of the server, or of the agent.")
@click.option("--command", metavar="CMD", help="Give each digest to this shell command, on stdin.")
@_selection
@click.option(
    "--max-tokens",
    "budget",
    type=click.IntRange(SMALLEST_SIZE),
    default=running.USUAL_BUDGET,
    metavar="N",
    help=f"Send at most N tokens in all (default {running.USUAL_BUDGET}).",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=running.USUAL_TIMEOUT,
    metavar="SECONDS",
    help=f"Wait this long for each reply (default {running.USUAL_TIMEOUT}).",
)
@_accept
@click.option("--yes", "-y", is_flag=True, help="Send without asking.")
@options.as_json
@click.pass_context
def learn(context: click.Context, /, **given: Any) -> None:
    """Have a model of yours read the history and propose entries. Only what is new is read."""
    if context.invoked_subcommand:
        if any(context.get_parameter_source(name) is click.ParameterSource.COMMANDLINE for name in given):
            raise click.UsageError(f"Put the options after `{context.invoked_subcommand}`.")
        return
    settings = configuration.load(os.environ)
    choice = Choice(*(given[name] for name in Choice._fields))
    if not (choice.agent or choice.command or choice.url):
        choice = readers.configured(settings)._replace(model=choice.model or settings.learn_model)
    reader = readers.chosen(choice, os.environ, given["timeout"])
    run = Run(reader.name, given["accept"])
    with places.writing() as store, running.alone(store.home, os.environ):
        wanted = _wanted(store, given["cwd"], given["all_projects"], given["since"])
        order = Order(wanted, given["size"], given["budget"])
        try:
            if (estimate := running.estimate(store, settings, order)).digests:
                _get_consent(reader, estimate, order, given["yes"])
                _read(store, settings, order, reader, run, estimate)
        except ModelError as error:
            if run.sessions:
                _report(run, as_json=False, to=note)
            raise ModelError(f"{error}\nNothing is lost: the next run goes on from this digest.") from None
        left = len(digesting.due(store, settings, wanted))
        if not estimate.digests:
            note(_nothing_new(store, settings, wanted))
        if run.sessions or given["as_json"]:
            _report(run, given["as_json"], left=left)
        if left:
            note(f"{counted(left, 'session')} to go: run this again, or raise --max-tokens.")


def _wanted(store: Store, cwd: str, all_projects: bool, since: str | None) -> Wanted:
    start = times.parse_limit(since) if since else 0
    with progress_bar("Reading logs") as advance:
        if behind := catch_up(store, os.environ, advance):
            note(behind)
    return Wanted(places.listed_project(store, cwd, all_projects), start)


def _nothing_new(store: Store, settings: Settings, wanted: Wanted) -> str:
    if others := len(digesting.due(store, settings, wanted._replace(project=None))):
        return f"Nothing new to learn from in this project. Add --global for {counted(others, 'session')} elsewhere."
    return "Nothing new to learn from."


def _get_consent(reader: Reader, estimate: Estimate, order: Order, yes: bool) -> None:
    note(
        f"This sends {reader.name} about {estimate.tokens:,} tokens, and no more than {order.budget:,}: redacted "
        f"excerpts of {counted(estimate.sessions, 'session')} in {counted(estimate.projects, 'project')}, and the "
        f"entries and suggestions that apply there. {reader.terms}".strip()
    )
    if not (yes or sys.stdin.isatty()):
        raise InvalidInputError("Nothing was sent. Add --yes to agree.")
    if not yes:
        click.confirm("Send it?", abort=True, err=True)


def _read(
    store: Store, settings: Settings, order: Order, reader: Reader, run: Run, estimate: Estimate
) -> None:
    sent = 0

    def sending(digest: Digest) -> None:
        nonlocal sent
        sent += 1
        sessions = counted(len(digest.contents.bookmarks), "session")
        note(
            f"Digest {sent} of {max(sent, estimate.digests)}: {sessions}; {len(run.proposed)} proposed so far"
        )

    running.read(store, settings, order, reader, run, sending)


def _report(run: Run, as_json: bool, to: Callable[[str], None] = say, **more: int) -> None:
    if as_json:
        counts = {"sessions": len(run.sessions), "proposed": len(run.proposed), "refused": len(run.refusals)}
        counts |= {"repeated": run.repeated, "accepted": run.accepted, "tokens": run.tokens, **more}
        refusals = [each._asdict() for each in run.refusals]
        lists = {"saved": [each.id for each in run.saved], "refusals": refusals}
        print_json({**counts, "run": run.id if run.sessions else None, **lists})
        return
    for entry in run.saved:
        to(f"Saved {entry.id}  {one_line(entry.text, 100)}")
    for refusal in run.refusals:
        to(f"Refused: {one_line(refusal.text, 70)} ({refusal.reason})")
    saved = f" and {run.accepted} saved" if run.accepts else ""
    to(
        f"Read {counted(len(run.sessions), 'session')}: {len(run.proposed)} proposed{saved}, "
        f"{run.repeated} already known, {len(run.refusals)} refused."
    )
    if run.proposed:
        review = "Decide with `backstory suggestions review`. " if len(run.proposed) > run.accepted else ""
        note(f"{review}`backstory learn undo {run.id}` takes the run back.")


@learn.command("next", epilog="Example: backstory learn next --since 90d")
@_selection
@options.as_json
def next_digest(cwd: str, all_projects: bool, since: str | None, size: int, as_json: bool) -> None:
    """Print the instructions and the next digest, for the agent that you are talking to."""
    settings = configuration.load(os.environ)
    with places.writing() as store:
        wanted = _wanted(store, cwd, all_projects, since)
        if not (digest := two_steps.next_digest(store, settings, wanted, size)):
            note(_nothing_new(store, settings, wanted))
            if as_json:
                print_json({"digest": None, "text": "", "sessions": 0, "tokens": 0, "left": 0})
            return
    name, sessions = digest.contents.id, len(digest.contents.bookmarks)
    if as_json:
        counts = {"sessions": sessions, "tokens": digest.tokens, "left": digest.sessions_left}
        print_json({"digest": name, "text": digest.text, **counts})
        return
    say(digest.text)
    say(
        f"Pass it on stdin to `backstory learn submit {name}`. {counted(digest.sessions_left, 'session')} to go."
    )


@learn.command(epilog="Example: backstory learn submit < reply.json")
@click.argument("digest", required=False)
@_accept
@options.as_json
def submit(digest: str | None, accept: bool, as_json: bool) -> None:
    """Check the reply to a digest, given on stdin, and keep what passes. By default it answers the latest."""
    reply = options.text_or_stdin("-")
    with places.writing() as store:
        try:
            _report(two_steps.submit(store, digest, reply, accept=accept), as_json)
        except ModelError as error:
            raise ModelError(f"{error}\nNothing is lost: submit the reply again.") from None


@learn.command(epilog="Example: backstory learn undo")
@click.argument("run", default="")
@options.as_json
def undo(run: str, as_json: bool) -> None:
    """Take back a run, by default the latest: its waiting proposals, and the entries that --accept saved."""
    with places.writing() as store:
        undone = undoing.undo(store, run)
    if as_json:
        print_json(undone._asdict())
        return
    say(
        f"Took back {undone.run}: {counted(undone.proposals, 'waiting proposal')} and "
        f"{counted(undone.entries, 'entry', 'entries')} that it saved by itself. "
        "What you accepted stays, and its sessions can be read again."
    )
