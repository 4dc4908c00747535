"""`backstory why`."""

import os

import click

from backstory.app import search
from backstory.app import why as views
from backstory.app.views.json_forms import Json
from backstory.archive.why import changes
from backstory.cli import options, places
from backstory.cli.output import note, print_json, say
from backstory.errors import InvalidInputError
from backstory.replication.membership import is_relay
from backstory.text import times
from backstory.text.clean import counted, one_line


@click.command(epilog="Example: backstory why src/db.py:42")
@click.argument("target", metavar="FILE[:LINE]|COMMIT")
@options.cwd
@options.limit(3)
@options.as_json
def why(target: str, cwd: str, limit: int, as_json: bool) -> None:
    """Show the session and the request behind a line, file or commit.

    It says how sure each link is. A pull request's URL or '#NUMBER' will do too. --limit counts a file's
    commits, and the sessions of each.
    """
    with places.fresh() as store:
        if is_relay(store.home):
            raise InvalidInputError("A relay keeps no sessions. `backstory search HASH` asks its hub.")
        behind = search.catch_up(store, os.environ)
        result = views.as_json(store, changes.in_checkout(store, target, os.path.abspath(cwd), limit), limit)
    if as_json:
        print_json(result | {"index_partial": behind})
        return
    if behind:
        note(f"The index is partial. {behind}")
    for heading, sessions, more in views.grouped(result):
        say(heading, bold=True)
        for session in sessions:
            _print_session(session)
        if not sessions:
            say(f"  {views.NO_LINK}\n")
        if more:
            note(f"Raise --limit to see {counted(more, 'more session')}.")


def _print_session(session: Json) -> None:
    say(f"  {session['id']}  {session['agent']}  {times.day(times.parse(session['evidence']['at']))}")
    if session["title"]:
        say(f"    {one_line(session['title'], 200)}")
    say(f"    {session['certainty']}: {session['reason']}", bold=True)
    for turn in session["turns"]:
        say(f"    {turn['part']}: {turn['text']}  {turn['id']}")
    if session["resume"]:
        say(f"    resume: {session['resume']}", dim=True)
    say()
