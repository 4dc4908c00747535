"""Dropping, before anything is stored, the sessions that ran in excluded directories or were purged.

So are the turns that one agent imported from a session that the archive knows.
"""

from collections.abc import Sequence
from functools import cache, partial

from backstory.agents import exclusions
from backstory.archive.ingest.pending import Pending
from backstory.settings import Settings
from backstory.store.archive import left_out, sessions, sources
from backstory.store.database import Store
from backstory.store.erasure.guard import Guard
from backstory.text.secrets import custom_patterns


class Sieve:
    """For one sync, whose lock the caller holds."""

    def __init__(self, store: Store, settings: Settings) -> None:
        custom_patterns.compiled(settings.redact_patterns)  # a bad one stops the sync, and is no log's fault
        left_out.lift(store, settings.exclude_directories)
        self._store = store
        self._excludes = bool(settings.exclude_directories)
        self._rule_for = cache(partial(exclusions.rule_for, settings))
        self._guard = Guard(store)
        self._excluded_agents = exclusions.agents(settings)
        self._seen: set[str] = set()  # sessions of this sync, which may not be stored yet

    def kept(self, read: Sequence[Pending], path: str) -> list[Pending]:
        """Of what was read from the source at `path`."""
        for each in read:
            self._seen.add(f"{each.agent}/{each.session}")
            if each.origin and self._knows(each.origin, each.origin_log or ""):
                copies = [step for step in each.imported if each.steps.pop(step, None)]
                each.disowned += copies
            each.origin_log = None
        return [each for each in read if self._keeps(each, path)]

    def _knows(self, session: str, log: str) -> bool:
        """Whether a session was ever read, or is kept out on purpose. A relay has only its log's path to go by."""
        return bool(
            session in self._seen
            or session.partition("/")[0] in self._excluded_agents
            or sources.get(self._store, log)
            or sessions.number_of(self._store, session)
            or self._guard.is_purged(session)
        )

    def _keeps(self, pending: Pending, path: str) -> bool:
        name = f"{pending.agent}/{pending.session}"
        if self._excludes and (rule := self._rule(pending)):
            # A log may name its directory only once, so later lines need to be told.
            left_out.add(self._store, name, path, rule)
            return False
        if self._guard.is_purged(name):
            return False  # here already, or its directory would become a project again
        return not (
            pending.facts.get("kind") == "subagent"
            and self._guard.is_purged(f"{pending.agent}/{pending.facts.get('parent')}")
        )

    def _rule(self, pending: Pending) -> str | None:
        stored = sessions.get(self._store, pending.agent, pending.session)
        parent = pending.facts.get("parent")
        return (
            self._rule_for(pending.place[0] if pending.place else None)
            or self._rule_for(pending.directory)
            or self._rule_for(stored.cwd if stored else None)
            or left_out.directory_of(self._store, f"{pending.agent}/{pending.session}")
            or (left_out.directory_of(self._store, f"{pending.agent}/{parent}") if parent else None)
        )
