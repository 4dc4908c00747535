"""Giving what a session did after it moved to another project to a part of its own.

So each project finds, recalls, purges and keeps off the hub only what was said in it.
"""

import os
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from backstory.archive.ingest.cleaning import safe
from backstory.archive.ingest.pending import Pending
from backstory.projects import identity
from backstory.store import projects
from backstory.store.archive import moves, sessions
from backstory.store.database import Store
from backstory.store.erasure.guard import Guard

_Facts = Mapping[str, str | int]


class Router:
    """Follows sessions from directory to directory, through one sync."""

    def __init__(self, store: Store, *, keeps_sessions: bool) -> None:
        self._store, self._keeps_sessions = store, keeps_sessions
        self._parts: dict[str, str | None] = dict(moves.current_parts(store))
        self._moved: set[str] = set()
        self._begun: dict[str, _Facts] = {}  # sessions whose first directory is not stored yet
        self._last_steps: dict[tuple[str, str | None], str] = {}

    def route(self, pending: Pending) -> Iterator[Pending]:
        """What was read of a session, under the id of its present part. Its project must be known by now."""
        name, directory = f"{pending.agent}/{pending.session}", pending.directory
        pending.directory = None
        facts: _Facts = {}
        if "cwd" in pending.facts:
            self._begun.setdefault(name, pending.facts)
        if directory:
            facts = self._part_facts(name, pending, directory)
            self._enter(
                name, moves.part_id(pending.session, identity.locate(directory).path) if facts else None
            )
        elif pending.rereading and not pending.after and "cwd" in pending.facts:
            self._enter(name, None)  # the top of its log
        part = self._parts.get(name)
        if pending.rereading:
            if name in self._parts:
                pending.after = self._last_steps.get((name, part), pending.after)
            if pending.steps:
                self._last_steps[name, part] = next(reversed(pending.steps))
        if not part:
            yield pending
            return
        if pending.facts:  # a title tells of the session's beginning
            yield Pending(pending.agent, pending.session, pending.at, pending.facts)
        # A purged part is passed over here already, or its directory would become a project again.
        if not Guard(self._store).is_purged(f"{pending.agent}/{part}"):
            placed = {"project": projects.of_directory(self._store, directory).id} if directory else {}
            yield replace(pending, session=part, facts={**facts, **placed})
        elif pending.rewinds or pending.standing is not None:
            yield Pending(
                pending.agent, pending.session, pending.at, rewinds=pending.rewinds, standing=pending.standing
            )

    def save(self) -> None:
        """Stores where the sessions are now. It belongs in the transaction that stores how far their logs were read."""
        for name, facts in () if self._keeps_sessions else self._begun.items():
            moves.note_origin(self._store, name, str(facts["cwd"]))
        for name in self._moved:
            moves.note_part(self._store, name, self._parts[name])
        self._begun, self._moved = {}, set()

    def _enter(self, name: str, part: str | None) -> None:
        if part != self._parts.get(name):
            self._parts[name] = part
            self._moved.add(name)

    def _part_facts(self, name: str, pending: Pending, directory: str) -> _Facts:
        """The facts of the session's part in this directory; none if that is in the session's own project."""
        whole = self._whole(name, pending)
        if "cwd" not in whole or not identity.has_left(origin := str(whole["cwd"]), directory):
            return {}
        there = projects.of_directory(self._store, directory, record=False).id
        if there == projects.UNSEEN:
            # A folder that is gone without a trace was most likely a worktree.
            if not (os.path.isdir(directory) or identity.locate(directory).git_dir):
                return {}
        elif there == projects.get(self._store, str(whole.get("project") or self._project(origin))).id:
            return {}
        first = next(iter(pending.steps.values()), pending)
        return {key: whole[key] for key in ("kind", "parent") if key in whole} | {
            "cwd": safe(directory),
            "at": first.at,
        }

    def _whole(self, name: str, pending: Pending) -> _Facts:
        stored = sessions.get(self._store, pending.agent, pending.session)
        if stored and stored.cwd:
            return {key: value for key, value in stored._asdict().items() if value}
        if not self._keeps_sessions and (origin := moves.origin(self._store, name)):
            return {"cwd": origin}
        return self._begun.get(name, {})

    def _project(self, directory: str) -> str:
        return projects.of_directory(self._store, directory, record=False).id
