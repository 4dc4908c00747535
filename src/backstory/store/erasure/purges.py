"""Purge records. They hold no text, always win, and erase their target wherever it is or later arrives.

The target is an id, or `agent/id` for a session. What belongs to a target gets purge records of its own, from
whichever device meets it first, so that the hub's log only has to compare ids.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from backstory.errors import StoreError
from backstory.store import records
from backstory.store.archive import steps
from backstory.store.archive.steps import NewStep
from backstory.store.database import Store
from backstory.store.erasure import redactions
from backstory.store.records import Record

_ERASURES = "('purge', 'redaction')"
_STEPS_PER_RECORD = 10_000
_SESSION = "s.agent || '/' || s.id"
# All that belongs to the targets in `gone`. An entry is where its current version is.
_BELONGINGS = f"""
    SELECT id FROM entries WHERE lineage IN gone
    UNION SELECT lineage FROM entries WHERE superseded_by IS NULL AND project IN gone
    UNION SELECT id FROM projects WHERE root IN (SELECT root FROM projects WHERE id IN gone)
    UNION SELECT {_SESSION} FROM sessions s
          WHERE project IN gone OR (kind = 'subagent' AND agent || '/' || parent IN gone)
    UNION SELECT id FROM suggestions
          WHERE step IS NULL AND (entry IN gone OR text IN (SELECT text FROM entries WHERE id IN gone))
    UNION SELECT target FROM records WHERE kind IN ('topic', 'suggestion') AND body ->> 'project' IN gone"""


def reach(store: Store, target: str) -> list[str]:
    """The target and all that a purge of it takes along: an entry's versions and proposals, a session's
    sub-agents, and a project's entries, sessions, topics and suggestions."""
    lineage = store.value("SELECT lineage FROM entries WHERE id = ?", (target,))
    found = dict.fromkeys([target, lineage or target])
    sql = f"WITH gone AS (SELECT value FROM json_each(?1)) {_BELONGINGS} EXCEPT SELECT * FROM gone"
    while more := store.column(sql, (json.dumps(list(found)),)):
        found |= dict.fromkeys(more)
    return list(found)


def purge(store: Store, target: str) -> list[str]:
    """Erases all in the target's reach, and returns that. `wipe` then clears the traces."""
    with store.writing():
        found = reach(store, target)
        redactions.redact(store, redactions.title_made_of(store, target))
        _append(store, found)
        settle(store)
    return found


def settle(store: Store) -> None:
    """Purges what belongs to something purged but was written elsewhere meanwhile."""
    if not store.value("SELECT 1 FROM purged LIMIT 1"):
        return
    sql = f"""WITH gone AS NOT MATERIALIZED (SELECT target FROM purged)
              SELECT id FROM ({_BELONGINGS}) WHERE id NOT IN gone"""
    with store.writing():
        while late := store.column(sql):
            _append(store, late)
        store.run("DELETE FROM projects WHERE id IN (SELECT target FROM purged)")


def carry_over(source: Store, target: Store) -> None:
    """What `source` has purged, redacted or kept off the hub is so in `target` too."""
    # With the checkouts, a project that `target` never saw gets the same id when its logs are read again.
    kinds = f"kind IN {_ERASURES} OR kind IN ('checkout', 'merge')"
    rows = source.rows(f"SELECT * FROM records WHERE {kinds} ORDER BY clock, device")
    target.run_many("REPLACE INTO kept_off VALUES (?)", source.rows("SELECT * FROM kept_off"))
    target.run_many("REPLACE INTO purged_texts VALUES (?, ?)", source.rows("SELECT * FROM purged_texts"))
    records.merge(target, (Record._make((*row[:-1], json.loads(row[-1]))) for row in rows))
    settle(target)
    wipe(target)


def _append(store: Store, targets: Iterable[str]) -> None:
    for target in targets:
        # A fork's log repeats its origin's steps, so they are named too.
        named = [
            step
            for number in _session_numbers(store, target)
            for step in store.column("SELECT id FROM steps WHERE number BETWEEN ? AND ?", steps.span(number))
        ]
        for start in range(0, len(named) or 1, _STEPS_PER_RECORD):
            body = {"steps": named[start : start + _STEPS_PER_RECORD]} if named else {}
            records.append(store, "purge", target, body)


def _session_numbers(store: Store, target: str) -> list[int]:
    agent, _, session = target.partition("/")
    return store.column("SELECT number FROM sessions WHERE id = ? AND agent = ?", (session, agent))


def admitted(store: Store, record: Record) -> Record | None:
    """A record as it may be stored: blanked where it was redacted, and not at all if its target was purged."""
    if record.kind in ("purge", "redaction"):
        return record
    if store.value("SELECT 1 FROM purged WHERE target = ?", (record.target,)):
        return None
    found = redactions.of_targets(store, [record.id]).get(record.id)
    return record._replace(body=redactions.blanked(record.id, record.body, found)) if found else record


class Erased:
    """Keeps erased text out of sessions that are read again, or that come from another device."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.any = bool(store.value(f"SELECT 1 FROM records WHERE kind IN {_ERASURES} LIMIT 1"))

    def is_purged(self, target: str) -> bool:
        return bool(self.among([target]))

    def among(self, targets: Iterable[str]) -> set[str]:
        """Those of the targets that were purged."""
        sql = "SELECT target FROM json_each(?) j CROSS JOIN purged ON target = j.value"
        return set(self._store.column(sql, (json.dumps(list(targets)),))) if self.any else set()

    def facts(self, session: str, facts: Mapping[str, Any]) -> Mapping[str, Any]:
        found = redactions.of_targets(self._store, [session]) if self.any else {}
        return redactions.blanked(session, facts, found[session]) if found else facts

    def steps(self, new: Iterable[NewStep]) -> list[NewStep]:
        """The steps that may be stored, as they may be stored."""
        new = list(new)
        if not self.any:
            return new
        purged = self.among(step.id for step in new)
        redacted = redactions.of_targets(self._store, (step.id for step in new))
        return [
            self._redacted(step, redacted[step.id]) if step.id in redacted else step
            for step in new
            if step.id not in purged
        ]

    def _redacted(self, step: NewStep, found: list[Mapping[str, Any]]) -> NewStep:
        # Read again under a new pattern, the text has shifted and the spans no longer fit it. So it stays as it is.
        sql = "SELECT text, paths, failure FROM steps WHERE id = ?"
        for text, paths, failure in self._store.rows(sql, (step.id,)):
            return step._replace(text=text, paths=paths, failure=failure or step.failure)
        return step._replace(**redactions.blanked(step.id, step._asdict(), found))


def derive(store: Store, record: Record) -> None:
    store.run("INSERT OR REPLACE INTO meta VALUES ('traces', ?)", (record.id,))
    if record.kind == "redaction":
        redactions.apply(store, record)
        return
    named = json.dumps([record.target, *record.body.get("steps", ())])
    store.run("INSERT OR IGNORE INTO purged SELECT value FROM json_each(?)", (named,))
    for number in _session_numbers(store, record.target):
        steps.remove(store, *steps.span(number))
        store.run("DELETE FROM sessions WHERE number = ?", (number,))
    found = store.column("SELECT number FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value", (named,))
    for number in found:
        steps.remove(store, number, number)
    for session in set(map(steps.session_of, found)):
        steps.summarise(store, session)
    _erase_records(store, record)


def _erase_records(store: Store, purge: Record) -> None:
    sql = f"DELETE FROM records WHERE target = ? AND +kind NOT IN {_ERASURES} RETURNING kind"
    kinds = set(store.column(sql, (purge.target,)))
    if purge.target.startswith("prj_"):
        # Later work in the same folder starts a new project.
        for table in ("checkouts", "places"):
            store.run(f"DELETE FROM {table} WHERE project = ?", (purge.target,))
        return
    # A suggestion that was only noticed has no record to tell its kind.
    for kind in {"suggestion"} if purge.target.startswith("sug_") else kinds:
        records.derive(store, purge._replace(kind=kind, body={}))


def wipe(store: Store) -> None:
    """Leaves what was erased in no byte of the database or its write-ahead log.

    It rewrites the whole file, and so does nothing unless something was erased since the last time.
    """
    if not (latest := store.value("SELECT value FROM meta WHERE key = 'traces'")):
        return
    indexes = """SELECT name FROM sqlite_schema
                 WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%' AND sql NOT LIKE '%fts5vocab%'"""
    with store.writing():
        steps.recount_prompts(store)
        for index in store.column(indexes):
            # A full-text index only marks deleted rows until its parts are merged.
            store.run(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    store.run("VACUUM")
    if store.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise StoreError(
            "Another process is still reading the store, so traces of erased text remain in its files. "
            "The next `backstory sync` clears them."
        )
    store.run("DELETE FROM meta WHERE key = 'traces' AND value = ?", (latest,))


def targets(store: Store) -> set[str]:
    return set(store.column("SELECT target FROM purged"))
