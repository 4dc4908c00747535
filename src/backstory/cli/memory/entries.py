"""Saving, listing and changing entries."""

import os
from collections.abc import Sequence

import click

from backstory import settings
from backstory.app.background import worker_link
from backstory.app.views import descriptions, json_forms
from backstory.cli import options, places
from backstory.cli.memory import holds
from backstory.cli.output import note, note_more, print_json, say, table
from backstory.errors import InvalidInputError
from backstory.memory import duplicates, stale
from backstory.memory import entries as memory
from backstory.model import ENTRY_KINDS, EVERYWHERE, LEARNT, Entry, EntryKind, Scope, Triggers
from backstory.recall.action import subjects
from backstory.recall.ask import scope_of
from backstory.store import ids, projects
from backstory.store.database import Store
from backstory.store.memory import entries as stored
from backstory.text import times
from backstory.text.clean import one_line

_kind = click.option("--kind", type=click.Choice(ENTRY_KINDS, case_sensitive=False), help="The entry's kind.")
_everywhere = click.option("--everywhere", is_flag=True, help="The entry holds in every project.")
_domain = click.option("--domain", metavar="NAME", help="The entry holds in a domain, such as python.")
_cwd = click.option(
    "--cwd",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="The entry holds in this directory's project.",
)
_cues = click.option(
    "--cue",
    "cues",
    multiple=True,
    metavar="PHRASE",
    help="Words someone would type when it matters. Repeatable.",
)
_on_command = click.option(
    "--on-command", multiple=True, metavar="PATTERN", help="Bring it up at a command like this. Repeatable."
)
_on_path = click.option(
    "--on-path", multiple=True, metavar="GLOB", help="Bring it up at this path of the repository. Repeatable."
)
_HOLD = "Refuse a session's first such call, with the entry as the reason."
_id = click.argument("entry_id", metavar="ID")


@click.command(
    epilog='Example: backstory remember "Use pnpm, never npm" --kind preference --cue "add a package"'
)
@click.argument("text")
@_kind
@_everywhere
@_domain
@_cwd
@_cues
@click.option(
    "--source", "sources", multiple=True, metavar="TURN", help="A turn that it rests on. Repeatable."
)
@click.option("--supersedes", metavar="ID", help="The entry that it corrects.")
@click.option("--pin", is_flag=True, help="Put it first in the brief.")
@_on_command
@_on_path
@click.option("--hold", is_flag=True, help=_HOLD)
@click.option("--force", is_flag=True, help="Save it even if it was forgotten, or is much like another.")
@options.as_json
def remember(
    text: str,
    kind: EntryKind | None,
    everywhere: bool,
    domain: str | None,
    cwd: str | None,
    cues: Sequence[str],
    sources: Sequence[str],
    supersedes: str | None,
    pin: bool,
    on_command: tuple[str, ...],
    on_path: tuple[str, ...],
    hold: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Save an entry, by default a fact of this project.

    The first line of TEXT should stand alone. With - it is read from stdin.
    """
    text = options.text_or_stdin(text)
    if hold:
        holds.refuse_from_agent()
    with places.writing() as store:
        draft = memory.Draft(
            text,
            kind,
            _scope(store, everywhere, domain, cwd),
            cues,
            sources,
            supersedes,
            pin or None,
            triggers=Triggers(on_command, _relative(on_path, cwd), hold),
        )
        here = draft.scope or scope_of(store, settings.load(os.environ).domain, os.getcwd(), record=True)
        saved = memory.remember(store, draft, here, force=force)
        projects.note_entry(store, saved.entry.id, os.path.abspath(cwd or "."))
        where = descriptions.scope(store, saved.entry.scope)
        old = stored.get(store, saved.entry.supersedes or "") if saved.is_new else None
        worker_link.announce_entries(store.home)
    if as_json:
        print_json(json_forms.entry(saved.entry) | {"new": saved.is_new})
    else:
        say(saved.entry.id)
        note(
            f"Saved as a {saved.entry.kind} ({where})."
            if saved.is_new
            else f"That was already saved as a {saved.entry.kind} ({where})."
        )
    if on_command or on_path or hold:
        _confirm_triggers(saved.entry.triggers, as_json)
    if kind not in (None, saved.entry.kind):
        note(f"It stays a {saved.entry.kind}. To make it a {kind}, add --supersedes {saved.entry.id}.")
    if supersedes and not saved.is_new and not saved.entry.id.startswith(supersedes.strip().lower()):
        note(f"It takes the place of {supersedes}, which is now forgotten.")
    if old and (left := duplicates.cues_left(old, saved.entry)):
        note(left)
    if "[redacted]" in saved.entry.text and "[redacted]" not in text:
        note("What looked like a secret was left out.")


def _relative(globs: Sequence[str], cwd: str | None) -> tuple[str, ...]:
    """Path triggers, with those that are absolute and in the repository made relative to its top."""
    here = os.path.abspath(cwd or ".")
    return tuple(subjects.within_repository(os.path.expanduser(each), here) or each for each in globs)


def _confirm_triggers(triggers: Triggers, as_json: bool) -> None:
    if not triggers.patterns:
        return
    if not as_json:
        named = [f"the command `{each}`" for each in triggers.on_command]
        named += [f"the path `{each}`" for each in triggers.on_path]
        held = " A session's first such call is refused." if triggers.hold else ""
        note(f"It comes up at {' or '.join(named)}.{held}")
    if not settings.load(os.environ).tool_hooks:
        note("The setting tool_hooks is off, so nothing comes at a tool call, and no call is held.")


def _scope(store: Store, everywhere: bool, domain: str | None, cwd: str | None) -> Scope | None:
    if everywhere + (domain is not None) + (cwd is not None) > 1:
        raise InvalidInputError("Choose one of --everywhere, --domain and --cwd.")
    if domain is not None:
        return memory.domain_scope(domain)
    if cwd is not None:
        return scope_of(store, None, os.path.abspath(cwd), record=True)
    return EVERYWHERE if everywhere else None


@click.command(epilog="Example: backstory entries --kind decision")
@_kind
@click.option("--domain", metavar="NAME", help="Only this domain's entries.")
@click.option("--all", "inactive", is_flag=True, help="Add forgotten and superseded entries.")
@click.option("--without-cues", is_flag=True, help="Only entries that have no cues.")
@click.option("--stale", "only_stale", is_flag=True, help="Only entries that name a path which is gone.")
@options.cwd
@options.all_projects
@options.limit(50)
@options.as_json
def entries(
    kind: EntryKind | None,
    domain: str | None,
    inactive: bool,
    without_cues: bool,
    only_stale: bool,
    cwd: str,
    all_projects: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List the entries that hold in this project, newest first."""
    with places.reading() as store:
        project = places.listed_project(store, cwd, all_projects)
        found = stored.listed(
            store,
            project,
            kind=kind,
            domain=domain and domain.lower(),
            inactive=inactive,
            limit=-1 if without_cues or only_stale else limit + 1,
        )
        found = [entry for entry in found if not (without_cues and entry.cues)]
        found = stale.marked(store, found, os.path.abspath(cwd), stale.AT_LEISURE)
        found = [entry for entry in found if entry.gone or not only_stale]
        if as_json:
            print_json(
                {"entries": [json_forms.entry(each) for each in found[:limit]], "more": len(found) > limit}
            )
        elif found:
            table(
                [_row(store, entry) for entry in found[:limit]],
                ["id", "kind", "saved", "holds in", "text"],
                cut=140,
            )
            note_more(len(found) > limit)
            if any(entry.gone for entry in found[:limit]):
                note(
                    "Review what is stale: `backstory remember TEXT --supersedes ID`, or `backstory forget ID`."
                )
        elif only_stale:
            note("No entry is stale.")
        else:
            note('No entries here. Save one with `backstory remember "…"`, or try --global.')


def _row(store: Store, entry: Entry) -> list[str]:
    triggered = "hold" if entry.triggers.hold else entry.triggers.patterns and "trigger"
    learnt = entry.author == LEARNT and "learnt"
    flags = (
        entry.pinned and "pinned",
        learnt,
        triggered,
        entry.status,
        entry.gone and f"stale: {entry.staleness}",
    )
    marks = "".join(f"({mark}) " for mark in flags if mark and mark != "active")
    text = marks + entry.first_line
    return [entry.id, entry.kind, times.day(entry.at), descriptions.scope(store, entry.scope), text]


@click.command(epilog='Example: backstory amend ent_3f2a --pin --cue "release checklist"')
@_id
@click.option("--pin/--unpin", "pinned", default=None, help="Put it first in the brief, or no longer.")
@_cues
@click.option("--drop-cue", "dropped", multiple=True, metavar="PHRASE", help="Remove a cue. Repeatable.")
@_on_command
@_on_path
@click.option(
    "--drop-trigger",
    "untriggered",
    multiple=True,
    metavar="PATTERN",
    help="Remove a command or path. Repeatable.",
)
@click.option("--hold/--no-hold", default=None, help=_HOLD)
@_everywhere
@_domain
@_cwd
@options.as_json
def amend(
    entry_id: str,
    pinned: bool | None,
    cues: Sequence[str],
    dropped: Sequence[str],
    on_command: tuple[str, ...],
    on_path: tuple[str, ...],
    untriggered: tuple[str, ...],
    hold: bool | None,
    everywhere: bool,
    domain: str | None,
    cwd: str | None,
    as_json: bool,
) -> None:
    """Change an entry's pin, cues, triggers or scope. To change its text, use `remember --supersedes`."""
    added, lifted = (
        Triggers(on_command, _relative(on_path, cwd), bool(hold)),
        Triggers(untriggered, untriggered, hold is False),
    )
    with places.writing() as store:
        scope = _scope(store, everywhere, domain, cwd)
        if pinned is None and not (cues or dropped or scope or any(added) or any(lifted)):
            raise click.UsageError("Say what to change: the pin, a cue, a trigger or the scope.")
        if hold or ((any(added) or any(lifted)) and ids.entry(store, entry_id).triggers.hold):
            holds.refuse_from_agent()
        entry = memory.amend(
            store,
            entry_id,
            pinned=pinned,
            scope=scope,
            add_cues=cues,
            drop_cues=dropped,
            add_triggers=added,
            drop_triggers=lifted,
        )
        _report(store, entry, f"Amended {entry.id}.", as_json)
    if any(added) or any(lifted):
        _confirm_triggers(entry.triggers, as_json)


@click.command(epilog="Example: backstory forget ent_3f2a")
@_id
@options.as_json
def forget(entry_id: str, as_json: bool) -> None:
    """Hide an entry from all recall. `restore` brings it back."""
    with places.writing() as store:
        entry = memory.forget(store, entry_id)
        _report(store, entry, f"Forgot {entry.id}: {one_line(entry.first_line, 80)}", as_json)


@click.command(epilog="Example: backstory restore ent_3f2a")
@_id
@options.as_json
def restore(entry_id: str, as_json: bool) -> None:
    """Bring a forgotten entry back."""
    with places.writing() as store:
        entry = memory.restore(store, entry_id)
        still = f" It is still superseded by {entry.superseded_by}." if entry.superseded_by else ""
        _report(store, entry, f"Restored {entry.id}.{still}", as_json)


def _report(store: Store, entry: Entry, message: str, as_json: bool) -> None:
    worker_link.announce_entries(store.home)
    if as_json:
        print_json(json_forms.entry(entry))
    else:
        note(message)
