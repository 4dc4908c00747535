"""Keeping entries in step with the agents' own memory files."""

import os
from collections.abc import Sequence

from backstory import log
from backstory.agents import Agent, exclusions
from backstory.agents.kit.layout import Source
from backstory.agents.kit.notes import MAX_NOTES, Note, UnknownProjectError
from backstory.errors import InvalidInputError, StoreError
from backstory.memory.entries import MAX_TEXT_CHARS, Draft, clean_text, forget, remember, restore
from backstory.model import EVERYWHERE, Entry, Scope
from backstory.settings import Settings
from backstory.store import projects
from backstory.store.archive import left_out, sources
from backstory.store.database import Store
from backstory.store.erasure.notes import Notes
from backstory.store.memory import entries
from backstory.store.records import history
from backstory.store.records.entries import Amendment

# The author of a change that follows a file, as opposed to one that somebody chose.
_IMPORT = "import"


def follow(
    store: Store, settings: Settings, changed: Sequence[tuple[Agent, Source]], gone: Sequence[str]
) -> None:
    known = [*projects.known_directories(store), *settings.exclude_directories]
    erased = Notes(store)
    for agent, source in changed:
        reading = sources.Reading(
            source.path, agent.name, "memory", source.stamp, cursor=sources.seen_here(store)
        )
        try:
            notes = _allowed(store, settings, source.path, agent.read_memory(source.path, known))
            scopes = {cwd: _scope(store, cwd) for cwd in {note.cwd for note in notes if not note.domain}}
            placed = [
                (note, Scope(domain=note.domain) if note.domain else scopes[note.cwd]) for note in notes
            ]
            with store.writing():
                _import(store, agent, source.path, placed, erased)
                sources.save(store, reading)
        except StoreError:
            raise
        except Exception as error:  # whatever is wrong with one file, the others are still read
            stamp = (sources.UNPLACED if isinstance(error, UnknownProjectError) else "") + source.stamp
            cursor = reading.cursor if sources.was_seen_here(store, source.path) else b""
            sources.save(
                store, reading._replace(stamp=stamp, failed=True, problem=log.cause(error), cursor=cursor)
            )
    for path in gone:
        with store.writing():
            # Where the folders above it are gone too, the agent was removed or its disk is not there.
            if sources.was_seen_here(store, path) and os.path.isdir(os.path.dirname(os.path.dirname(path))):
                _keep_only(store, path, {})
            sources.drop(store, path)


def _allowed(store: Store, settings: Settings, path: str, notes: Sequence[Note]) -> list[Note]:
    if len(notes) > MAX_NOTES:
        raise InvalidInputError(f"it holds more than {MAX_NOTES:,} notes")
    rules = {cwd: exclusions.rule_for(settings, cwd) for cwd in {note.cwd for note in notes}}
    for rule in filter(None, rules.values()):
        left_out.add(store, rule, path, rule)
    return [note for note in notes if not rules[note.cwd]]


def _scope(store: Store, cwd: str | None) -> Scope:
    return Scope(projects.of_directory(store, cwd).id) if cwd else EVERYWHERE


def _import(
    store: Store, agent: Agent, path: str, notes: Sequence[tuple[Note, Scope]], erased: Notes
) -> None:
    before, now = sources.imported(store, path), {}
    # A note without a key is known by its text, of which no checksum may outlast a purge or a redaction.
    keys = {
        (key.removesuffix(entry), " ".join(stored.text.split())): key
        for key, entry in before.items()
        if key.endswith(entry) and (stored := entries.get(store, entry))
    }
    modified = os.stat(path).st_mtime_ns // 1_000_000
    for note, scope in notes:
        try:
            text = clean_text(
                note.text if len(note.text) <= MAX_TEXT_CHARS else note.text[: MAX_TEXT_CHARS - 1] + "…"
            )
        except InvalidInputError:
            continue  # nothing is left of it, as of a block that the agent copied from a recall
        place = f"{scope.project or scope.domain}/"
        if (place, " ".join(text.split())) not in keys and not entries.with_text(store, text, scope):
            text = erased.as_blanked(text)
        key = note.key or keys.get((place, " ".join(text.split())), "")
        old = entries.get(store, before[key]) if key in before else None
        if key in before and (not old or (old.text, old.kind) == (text, note.kind)):
            now[key] = before[key]  # unchanged, so whatever the user did with it stands
            continue
        same = next(iter(entries.with_text(store, text, scope)), None)
        if not same and erased.was_purged(text, note.text):
            continue
        if same and same != old:
            entry = same.id
            if _followed_a_deletion(store, same):
                restore(store, same.id, _IMPORT)
        else:
            corrects = _to_correct(store, old) if old else None
            draft = Draft(
                text, note.kind, supersedes=corrects, author=agent.name, imported_from=agent.name, at=modified
            )
            entry = same.id if same and not corrects else remember(store, draft, scope).entry.id
            if note.cwd:
                projects.note_entry(store, entry, note.cwd)
        now[note.key or place + entry] = entry
    _keep_only(store, path, now)


def _to_correct(store: Store, old: Entry) -> str | None:
    """The version that an edited note replaces. It may be one that the user forgot, and then stays forgotten."""
    current = entries.get(store, old.superseded_by or old.id)
    return (
        current.id if current and current.imported_from and not _followed_a_deletion(store, current) else None
    )


def _keep_only(store: Store, path: str, now: dict[str, str]) -> None:
    dropped = set(sources.imported(store, path).values()) - set(now.values())
    sources.set_imported(store, path, now)
    if not sources.was_seen_here(store, path):
        return  # another machine's file had those notes, and this one never did
    for entry in filter(None, (entries.get(store, each) for each in dropped)):
        if entry.status == "active" and entry.imported_from and not sources.is_imported(store, entry.id):
            forget(store, entry.id, _IMPORT)


def _followed_a_deletion(store: Store, entry: Entry) -> bool:
    """Whether an entry is forgotten only because its note once left the file."""
    authors = [
        each.author for _, each in history.of_target(store, entry.id, Amendment) if each.forgotten is True
    ]
    return entry.forgotten and authors[-1:] == [_IMPORT]
