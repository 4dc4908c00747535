"""`backstory topic`."""

import os
from typing import Any

import click

from backstory.cli import options, places
from backstory.cli.output import fields, note, note_more, print_json, say, table
from backstory.errors import InvalidInputError, NotFoundError
from backstory.memory import topics as memory
from backstory.store import ids, projects
from backstory.store.database import Store
from backstory.store.memory import topics
from backstory.store.memory.topics import Bound, Topic
from backstory.text import times

# What agents set in the shells that they start.
_SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "COPILOT_AGENT_SESSION_ID",
    "PI_SESSION_ID",
)

_name = click.argument("name", metavar="TOPIC")
_session = click.option("--session", metavar="ID", help="This session, in place of the current one.")
_branch = click.option(
    "--branch", is_flag=False, flag_value="", metavar="[NAME]", help="This branch, or the one checked out."
)


@click.group(epilog='Example: backstory topic new billing --spec "Move invoices to Stripe"')
def topic() -> None:
    """Name a piece of work, so that its sessions start with its spec, entries and latest actions."""


@topic.command(epilog="Example: backstory topic new billing --spec - < plan.md")
@click.argument("name")
@click.option("--spec", default="", metavar="TEXT", help="What the work is. With - it is read from stdin.")
@click.option("--review", is_flag=True, help="Its sessions start afresh, without a warm start.")
@options.cwd
@options.as_json
def new(name: str, spec: str, review: bool, cwd: str, as_json: bool) -> None:
    """Create a topic in this project."""
    spec = options.text_or_stdin(spec)
    with places.writing() as store:
        project = projects.of_directory(store, os.path.abspath(cwd))
        made = memory.create(store, project.id, name, spec, review=review)
        if not as_json:
            say(made.id)
        _report(
            store, made, f"Bind a session or a branch to it with `backstory topic use {made.id}`.", as_json
        )


@topic.command(epilog="Example: backstory topic use billing --branch")
@_name
@_session
@_branch
@options.cwd
@options.as_json
def use(name: str, session: str | None, branch: str | None, cwd: str, as_json: bool) -> None:
    """Bind a session or a branch to a topic, given by name or id.

    In an agent's shell that is the agent's session, and elsewhere the branch that is checked out.
    """
    with places.writing() as store:
        here = places.project(store, cwd).id
        found = memory.find(store, here, name)
        bound, project = _bound(store, session, branch, cwd)
        if project != found.project:
            theirs = projects.get(store, found.project)
            raise InvalidInputError(
                f"{found.id} is a topic of {theirs.path}, and that {bound.kind} is not there."
            )
        found = memory.use(store, found, bound)
        _report(store, found, f"Bound the {bound.kind} {bound.name} to {found.name}.", as_json)
        if not as_json and not found.review:
            say(found.spec)  # a session that is under way has had its brief


@topic.command(epilog="Example: backstory topic leave --branch main")
@_session
@_branch
@options.cwd
def leave(session: str | None, branch: str | None, cwd: str) -> None:
    """Unbind a session or a branch, chosen as for `use`."""
    with places.writing() as store:
        bound, project = _bound(store, session, branch, cwd)
        memory.leave(store, project, bound)
    note(f"The {bound.kind} {bound.name} has no topic.")


def _bound(store: Store, session: str | None, branch: str | None, cwd: str) -> tuple[Bound, str]:
    """The session or branch that the options name for binding to a topic, and its project's id."""
    if session is not None and branch is not None:
        raise click.UsageError("Choose one of --session and --branch.")
    here = projects.of_directory(store, os.path.abspath(cwd)).id
    if session is not None:
        try:
            found = ids.session(store, session)
        except NotFoundError:
            note(f"No session {session} has been read yet, so that is taken as its whole id.")
            return Bound("session", session.strip()), here
        return Bound("session", found.id), found.project or here
    if branch is None and (current := _current_session()):
        return Bound("session", current), here
    if not (branch := branch or memory.branch_at(cwd)):
        raise InvalidInputError("No branch is checked out here. Give --branch NAME or --session ID.")
    return Bound("branch", branch), here


def _current_session() -> str | None:
    return next(filter(None, map(os.environ.get, _SESSION_VARIABLES)), None)


@topic.command("list", epilog="Example: backstory topic list --all")
@click.option("--all", "closed_too", is_flag=True, help="Add closed topics.")
@options.cwd
@options.all_projects
@options.limit(50)
@options.as_json
def list_topics(closed_too: bool, cwd: str, all_projects: bool, limit: int, as_json: bool) -> None:
    """List this project's open topics, newest first."""
    with places.reading() as store:
        project = places.listed_project(store, cwd, all_projects)
        found = topics.listed(store, project, closed_too=closed_too, limit=limit + 1)
        if as_json:
            print_json({"topics": [_view(store, each) for each in found[:limit]], "more": len(found) > limit})
        elif found:
            rows = [[each.id, each.name, _state(each), each.spec] for each in found[:limit]]
            table(rows, ["id", "name", "state", "spec"], cut=70)
            note_more(len(found) > limit)
        else:
            note("No topics here. Create one with `backstory topic new NAME --spec TEXT`.")


@topic.command(epilog="Example: backstory topic show billing")
@click.argument("name", metavar="[TOPIC]", required=False)
@options.cwd
@options.as_json
def show(name: str | None, cwd: str, as_json: bool) -> None:
    """Show a topic with its whole spec; by default that of the current session or branch."""
    with places.reading() as store:
        here = places.project(store, cwd).id
        found = (
            memory.find(store, here, name) if name else memory.current(store, here, _current_session(), cwd)
        )
        if not found:
            raise NotFoundError("Nothing here is bound to a topic. `backstory topic list` shows them.")
        if as_json:
            print_json(_view(store, found))
            return
        bound = ", ".join(" ".join(each) for each in topics.bound_to(store, found))
    facts = {"topic": found.id, "name": found.name, "state": _state(found), "created": times.minute(found.at)}
    fields(facts | {"bound to": bound})
    say(f"\n{found.spec}")


@topic.command(epilog='Example: backstory topic amend billing --spec "Move invoices and refunds to Stripe"')
@_name
@click.option("--spec", required=True, metavar="TEXT", help="The new spec. With - it is read from stdin.")
@options.cwd
@options.as_json
def amend(name: str, spec: str, cwd: str, as_json: bool) -> None:
    """Replace a topic's spec."""
    spec = options.text_or_stdin(spec)
    with places.writing() as store:
        found = memory.set_spec(store, memory.find(store, places.project(store, cwd).id, name), spec)
        _report(store, found, f"Amended {found.name}.", as_json)


@topic.command(epilog="Example: backstory topic close billing")
@_name
@options.cwd
@options.as_json
def close(name: str, cwd: str, as_json: bool) -> None:
    """Close a topic, so that no brief mentions it. `use` opens it again."""
    with places.writing() as store:
        found = memory.close(store, memory.find(store, places.project(store, cwd).id, name))
        _report(store, found, f"Closed {found.name}.", as_json)


def _state(value: Topic) -> str:
    return ("closed" if value.closed else "open") + (", review" if value.review else "")


def _report(store: Store, value: Topic, message: str, as_json: bool) -> None:
    if as_json:
        print_json(_view(store, value))
    else:
        note(message)


def _view(store: Store, value: Topic) -> dict[str, Any]:
    bound = topics.bound_to(store, value)
    return {
        "id": value.id,
        "name": value.name,
        "spec": value.spec,
        "project": value.project,
        "review": value.review,
        "status": "closed" if value.closed else "open",
        "created_at": times.iso(value.at),
        "sessions": [each.name for each in bound if each.kind == "session"],
        "branches": [each.name for each in bound if each.kind == "branch"],
    }
