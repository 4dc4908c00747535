"""Keeping erased text out of sessions that are read again, or that come from another device.

What erasing needs is imported only where something was erased, since every small sync comes through here.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from backstory.store.archive import forks, sessions, steps
from backstory.store.archive.steps import NewStep
from backstory.store.database import Store

if TYPE_CHECKING:
    from backstory.store.erasure.copies import Ancestry
    from backstory.store.records.blanking import Redaction


class Guard:
    """Answers what was purged or redacted. In a store that has erased nothing, it runs no further query."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._any = bool(store.value("SELECT 1 FROM records WHERE kind IN ('purge', 'redaction') LIMIT 1"))
        self._ancestry = lru_cache(maxsize=1)(self._new_ancestry)  # a long log comes in many parts

    def _new_ancestry(self, session: str, origin: object, holders: tuple[str, ...]) -> "Ancestry":
        from backstory.store.erasure.copies import Ancestry

        return Ancestry(self._store, session, origin, holders)

    def is_purged(self, target: str) -> bool:
        return bool(self.purged([target]))

    def purged(self, targets: Iterable[str]) -> set[str]:
        """Those of the targets that were purged."""
        sql = "SELECT target FROM json_each(?) j CROSS JOIN purged ON target = j.value"
        return set(self._store.column(sql, (json.dumps(list(targets)),))) if self._any else set()

    def redactions(self, targets: Iterable[str]) -> "dict[str, list[Redaction]]":
        if not self._any:
            return {}
        from backstory.store.records import blanking

        return blanking.of_targets(self._store, targets)

    def fields(self, target: str, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """The target's fields, blanked where it was redacted."""
        if not (found := self.redactions([target])):
            return fields
        from backstory.store.records import blanking

        return blanking.blanked(target, fields, found[target])

    def steps(self, new: Iterable[NewStep]) -> list[NewStep]:
        """The steps that may be stored, as they may be stored."""
        new = list(new)
        if not self._any:
            return new
        purged, redacted = self.purged(step.id for step in new), self.redactions(step.id for step in new)
        return [
            self._redacted(step, redacted[step.id]) if step.id in redacted else step
            for step in new
            if step.id not in purged
        ]

    def without_copies(
        self, session: str, facts: Mapping[str, Any], read: Sequence[NewStep], *, from_top: bool
    ) -> tuple[Mapping[str, Any], Sequence[NewStep]]:
        """A session's facts and steps, without what repeats purged text under other ids.

        Where a step only holds erased text, a redaction is written, which `steps` then applies.
        """
        if not self._any:
            return facts, read
        from backstory.store.erasure import redactions

        ids = [step.id for step in read]
        sql = "SELECT s.id FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value"
        purged, stored = self.purged(ids), set(self._store.column(sql, (json.dumps(ids),)))
        new = [step for step in read if step.id not in stored and step.id not in purged]
        if not (new or facts.get("title")):
            return facts, read
        number = sessions.number_of(self._store, session)
        opens = not (number and steps.placed(self._store, *steps.span(number), limit=1)) or (
            bool(new) and new[0].id == ids[0] and from_top
        )
        sql = """SELECT DISTINCT agent || '/' || s.id FROM json_each(?) j CROSS JOIN steps t ON t.id = j.value
                 CROSS JOIN sessions s ON s.number = t.session ORDER BY 1"""
        holders = tuple(each for each in self._store.column(sql, (json.dumps(ids),)) if each != session)
        ancestry = self._ancestry(session, facts.get("forked_from"), holders)
        found = ancestry.in_read(new, opens=opens, is_fork=bool(purged), from_top=from_top)
        done = self.redactions(part.target for part in found.parts)
        fresh = [part for part in found.parts if redactions.record_of(part) not in done.get(part.target, ())]
        redactions.redact(self._store, fresh)
        copied = set(found.whole)
        erased = (step.text for step in read if step.id in copied or step.id in purged)
        if (title := facts.get("title")) and (
            ancestry.has_title(title) or any(redactions.is_made_of(title, text) for text in erased)
        ):
            facts = {name: value for name, value in facts.items() if name != "title"}
        return facts, [step for step in read if step.id not in copied]

    def note_arrived(self, names: Iterable[str]) -> None:
        """Has `purges.settle` look through these sessions and entries of other devices for erased text."""
        if self._any:
            self._store.run_many(
                "INSERT OR IGNORE INTO unchecked VALUES (?)", [(name,) for name in set(names)]
            )

    def note_redacted(self, changes: Mapping[str, str]) -> None:
        """For steps and records that come after their redactions: copies of them can only now be told.

        `changes` has each step's session, and '' for a record.
        """
        for place in {changes[each] for each in self.redactions(changes)}:
            self.note_arrived([place, *forks.origins(self._store, place)])

    def own_part(self, session: int, read: Sequence[NewStep]) -> Sequence[NewStep]:
        """A fork's steps, without those that it copied from an origin which is now purged.

        A later reader may find steps in the copied part that were never stored, and so never purged by id.
        """
        sql = (
            """SELECT 1 FROM sessions JOIN purged ON target = agent || '/' || forked_from WHERE number = ?"""
        )
        if not (self._any and self._store.value(sql, (session,))):
            return read
        ids = [step.id for step in read]
        sql = "SELECT min(j.key) FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value WHERE session = ?"
        if (own := self._store.value(sql, (json.dumps(ids), session))) is not None:
            return read[own:] if self.purged(ids[:own]) else read
        purged = self.purged(ids)
        return read[max((at + 1 for at, each in enumerate(ids) if each in purged), default=0) :]

    def _redacted(self, step: NewStep, found: "list[Redaction]") -> NewStep:
        from backstory.store.records import blanking

        # Read again under a new pattern, the text has shifted and the spans no longer fit it. So it stays as it is.
        sql = "SELECT text, paths, failure FROM steps WHERE id = ?"
        for text, paths, failure in self._store.rows(sql, (step.id,)):
            return step._replace(text=text, paths=paths, failure=failure or step.failure)
        return step._replace(**blanking.blanked(step.id, step._asdict(), found))
