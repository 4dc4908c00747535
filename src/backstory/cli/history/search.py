"""`backstory search` and `backstory context`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import click

from backstory.agents import named
from backstory.app import search as searching
from backstory.app.sync.backlog import Progress
from backstory.app.views.json_forms import Json
from backstory.archive import labels
from backstory.archive.search.finding import SearchRequest
from backstory.archive.search.matching import Rank
from backstory.cli import options, places
from backstory.cli.output import note, note_more, print_json, progress_bar, say
from backstory.model import GonePath
from backstory.replication.membership import is_relay
from backstory.store.archive import sources
from backstory.store.database import Store
from backstory.text import times
from backstory.text.clean import counted, printable

# Where agents tell the commands they run which session they are in.
_SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")
_LONG_SYNC_BYTES = 50 << 20


class _Search(click.Command):
    """A command that takes a lone unknown option, such as --no-verify, as its query.

    Beside other words, an unknown option is still an error.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption:
            known = {name for each in self.get_params(ctx) for name in each.opts}
            dashed = [each for each in args if each[:1] == "-" and each.partition("=")[0] not in known]
            rest = super().parse_args(ctx, [*(each for each in args if each not in dashed), "--", *dashed])
            if len(ctx.params["query"]) > 1:
                raise
            return rest


@click.command(
    cls=_Search, epilog="Example: backstory search deadlock '\"lock timeout\"' --since 30d --global"
)
@click.argument("query", nargs=-1)
@click.option("--since", metavar="TIME", help="Only what was said since 7d, yesterday, monday or a date.")
@click.option("--until", metavar="TIME", help="Only what was said by then.")
@click.option("--agent", metavar="AGENT", help="Only this agent's sessions and entries.")
@click.option("--file", metavar="PATH", help="Only sessions that touched this file or folder.")
@click.option(
    "--rank",
    type=click.Choice(["relevance", "density"], case_sensitive=False),
    default="relevance",
    help="Order by relevance (default), or by the share of turns with a hit.",
)
@options.cwd
@options.all_projects
@options.limit(10)
@options.as_json
def search(
    query: tuple[str, ...],
    since: str | None,
    until: str | None,
    agent: str | None,
    file: str | None,
    rank: Rank,
    cwd: str,
    all_projects: bool,
    limit: int,
    as_json: bool,
) -> None:
    """Find entries and sessions, by keywords or a whole question. A "quoted phrase" is exact."""
    first, last = times.period(since, until)
    request = SearchRequest(
        options.text_or_stdin(" ".join(query)),
        cwd=None if all_projects else cwd,
        agent=agent and named(agent).name,
        since=first,
        until=last,
        file=file,
        rank=rank,
        limit=limit,
        asker=next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), None),
    )
    with opened() as store, _bar() as advance:
        if is_relay(store.home):
            from backstory.app import relayed

            result = relayed.search(store, os.environ, request)
        else:
            result = searching.result_json(searching.search(store, os.environ, request, advance))
    if as_json:
        print_json(result)
    else:
        _print_result(result, request)


@contextmanager
def opened() -> Iterator[Store]:
    """Opens the store for a search: created if it is missing, and read-only where it cannot be written."""
    with places.fresh() as store, sources.in_passing(store):
        yield store


@contextmanager
def _bar() -> Iterator[Progress]:
    """A progress callback that draws a bar only for a long sync, since drawing takes longer than a search."""
    with ExitStack() as stack:
        shown: list[Progress] = []

        def advance(done: int, total: int) -> None:
            if total >= _LONG_SYNC_BYTES:
                if not shown:
                    shown.append(stack.enter_context(progress_bar("Reading logs")))
                shown[0](done, total)

        yield advance


def _print_result(result: Json, request: SearchRequest) -> None:
    for notice in searching.notices(result):
        note(notice)
    fixes = result.get("fixes", ())  # an older hub has none
    for fix in fixes:
        _print_fix(fix)
    for entry in result["entries"]:
        say(f"{entry['id']}  {entry['kind']}  {_day(entry['created_at'])}", bold=True)
        for gone in entry.get("stale", ()):  # an older hub does not say
            say(f"  stale: {GonePath(**gone)}", dim=True)
        click.echo(f"  {_highlighted(entry['excerpt'], entry['highlights'], flat=True)}\n")
    for session in result["sessions"]:
        _print_session(session)
    if not (fixes or result["entries"] or result["sessions"]):
        note(_nothing_found(result, request))
    note_more(result["more"])


def _print_fix(fix: Json) -> None:
    say("  ".join(filter(None, ("Fix", fix["agent"], fix["project_name"], _day(fix["at"])))), bold=True)
    say(f"  error: {fix['error']}")
    for step in fix["steps"]:
        click.echo(
            f"  {printable(step['what'])}: {printable(step['text'])}  {click.style(printable(step['id']), dim=True)}"
        )
    say()


def _print_session(session: Json) -> None:
    kind = session["kind"] if session["kind"] in ("headless", "subagent") else None
    facts = (session["id"], session["agent"], kind, session["project_name"], _day(session["last_at"]))
    say("  ".join(filter(None, facts)), bold=True)
    if session["title"]:
        say(f"  {session['title']}")
    if session.get("on_branch"):  # an older hub does not say
        say(f"  branch: {session['on_branch']}", dim=True)
    for excerpt in session["excerpts"]:
        if excerpt.get("question"):
            say(f"  question: {excerpt['question']}", dim=True)
        later = f", later ({_day(excerpt['at'])})" if excerpt.get("later") else ""
        speaker = click.style(f"{printable(_label(excerpt))}{later}:", dim=True)
        click.echo(f"  {speaker} {_highlighted(excerpt['text'], excerpt['highlights'], flat=True)}")
    if session["missing"]:
        say(f"  without: {', '.join(session['missing'])}", dim=True)
    if session["resume"]:
        say(f"  resume: {session['resume']}", dim=True)
    say()


def _label(step: Json) -> str:
    return labels.of_step(step["role"], step.get("form"), step.get("tool"))


def _nothing_found(result: Json, request: SearchRequest) -> str:
    if not result["terms"] and not request.file:
        return "The query has no letters or digits to search for."
    wanted = [*result["terms"], *([f"the file {request.file}"] if request.file else [])]
    where = f"project {result['project']['name']}" if result["project"] else "all projects"
    filters = [f"--{name}" for name in ("agent", "since", "until", "file") if getattr(request, name)]
    wider = [
        *(["add --global"] if result["project"] else []),
        *([f"drop {' or '.join(filters)}"] if filters else []),
        *(["drop the quotes"] if '"' in request.query else []),
        "try other words",
    ]
    return (
        f"Nothing found for {', '.join(wanted)} in {counted(result['searched_sessions'], 'session')} of {where}."
        + (" Sessions that were left out do have matches." if result["elsewhere"] else "")
        + f"\nTo widen the search: {'; '.join(wider)}."
    )


def _highlighted(text: str, spans: Sequence[Sequence[int]], *, flat: bool = False) -> str:
    cuts = [0, *(offset for span in spans for offset in span), len(text)]
    pieces = [printable(text[cuts[i] : cuts[i + 1]]) for i in range(len(cuts) - 1)]
    shown = "".join(
        click.style(each, fg="yellow", bold=True) if i % 2 else each for i, each in enumerate(pieces)
    )
    return " ".join(shown.split()) if flat else shown


def _day(iso: str) -> str:
    return times.day(times.parse(iso))


@click.command(epilog="Example: backstory context 03339b05 --grep deadlock --around 2")
@click.argument("session")
@click.option("--grep", metavar="QUERY", default="", help="Show the best turns for this query, not the last.")
@click.option(
    "--turns", type=click.IntRange(1, 1000), default=3, metavar="N", help="Hits to show (default 3)."
)
@click.option(
    "--around", type=click.IntRange(0, 1000), default=1, metavar="N", help="Turns on each side (default 1)."
)
@click.option(
    "--max-chars",
    type=click.IntRange(1, 100_000_000),
    default=6000,
    metavar="N",
    help="Characters in all (default 6000).",
)
@options.as_json
def context(session: str, grep: str, turns: int, around: int, max_chars: int, as_json: bool) -> None:
    """Quote a session's best turns verbatim, with their neighbours."""
    from backstory.archive.search import context as quoting
    from backstory.store import ids

    with opened() as store, _bar() as advance:
        behind = searching.catch_up(store, os.environ, advance)
        found = quoting.context(
            store, ids.session(store, session), grep, turns=turns, around=around, max_chars=max_chars
        )
    result: Json = searching.context_json(found) | {"index_partial": behind}
    if as_json:
        print_json(result)
        return
    for notice in [*searching.notices(result), *(f"In this session: {each}" for each in result["markers"])]:
        note(notice)
    say("  ".join(result["session"][key] for key in ("id", "agent", "title")), bold=True)
    for index, turn in enumerate(result["turns"]):
        say("" if turn["follows"] or not index else "\n[…]\n", dim=True)
        say(
            f"{_label(turn)}  {turn['id']}  {times.minute(times.parse(turn['at']))}",
            dim=True,
        )
        click.echo(_highlighted(turn["text"], turn["highlights"]))
    if not result["turns"]:
        note(
            f"Nothing in this session matches {grep!r}." if grep else "This session has no turns of its own."
        )
    elif result["more"]:
        note("There is more; raise --turns or --max-chars to see it.")
