"""Purging: finding all that belongs to a target, writing its purge records, and clearing the traces.

What belongs to a target gets purge records of its own, from whichever device meets it first, so that the hub's
log only has to compare ids.
"""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from backstory.errors import StoreError
from backstory.model import LEARNT
from backstory.store import erasure, journal, kinds
from backstory.store.archive import forks, imported, moves, sessions, steps, summaries
from backstory.store.database import Store
from backstory.store.erasure import late_copies, redactions
from backstory.store.records import history, marks
from backstory.store.records.erasures import Purge

_STEPS_PER_RECORD = 10_000
_ERASURES = kinds.listed(kinds.Erased.NEVER)
# The targets that were erased on this device alone.
_HERE_ONLY = """SELECT target FROM unsent_erasures CROSS JOIN records r ON id = record WHERE NOT EXISTS (
    SELECT 1 FROM records WHERE target = r.target AND +kind = 'purge' AND id NOT IN unsent_erasures)"""
_SESSION = "s.agent || '/' || s.id"
# What a model made of some turns, and the user has not made their own, with each of those turns.
_CITED = f"""SELECT target AS id, value AS turn FROM records, json_each(body, '$.sources') WHERE kind = 'proposal'
    UNION ALL SELECT e.id, value FROM entries e, json_each(e.sources) WHERE author = '{LEARNT}' AND NOT pinned"""
# All that belongs to the targets in `gone`. An entry is where its current version is.
_BELONGINGS = f"""
    SELECT id FROM entries WHERE lineage IN gone
    UNION SELECT lineage FROM entries WHERE superseded_by IS NULL AND project IN gone
    UNION SELECT id FROM projects WHERE root IN (SELECT root FROM projects WHERE id IN gone)
    UNION SELECT {_SESSION} FROM sessions s
          WHERE project IN gone OR (kind = 'subagent' AND agent || '/' || parent IN gone)
    UNION SELECT subject FROM set_aside WHERE (project IN gone OR owner IN gone) AND NOT subject GLOB 'prj_*'
          AND subject NOT IN (SELECT id FROM entries) AND subject NOT IN (SELECT {_SESSION} FROM sessions s)
    UNION {imported.COPIES_OF_GONE}
    UNION SELECT id FROM suggestions
          WHERE step IS NULL AND (entry IN gone OR text IN (SELECT text FROM entries WHERE id IN gone))
    UNION SELECT target FROM records WHERE kind = 'proposal'
          AND (body ->> 'entry' IN gone OR body ->> 'text' IN (SELECT text FROM entries WHERE id IN gone))
    UNION SELECT cited.id FROM ({_CITED}) cited LEFT JOIN steps t ON t.id = turn
          LEFT JOIN sessions s ON s.number = t.session WHERE turn IN gone OR {_SESSION} IN gone
    UNION SELECT target FROM records WHERE kind = 'correction'
          AND (body ->> 'session' IN gone OR body ->> 'step' IN gone)
    UNION SELECT target FROM records WHERE {kinds.ERASED_WITH_PROJECT} AND body ->> 'project' IN gone"""


def reach(store: Store, target: str) -> list[str]:
    """The target and all that a purge of it takes along: an entry's versions and proposals, a session's
    sub-agents, and a project's entries, sessions, topics and suggestions."""
    lineage = store.value("SELECT lineage FROM entries WHERE id = ?", (target,))
    found = dict.fromkeys([target, lineage or target, *moves.parts(store, target)])
    sql = f"WITH gone AS (SELECT value FROM json_each(?1)) {_BELONGINGS} EXCEPT SELECT * FROM gone"
    while more := store.column(sql, (json.dumps(list(found)),)):
        found |= dict.fromkeys(more)
    return list(found)


def purge(store: Store, target: str) -> list[str]:
    """Erases all in the target's reach, and returns that. `wipe` then clears the traces."""
    with store.writing(), summaries.deferred(store):
        settle(store)  # or copies of what was erased earlier would be spared
        found = reach(store, target)
        redactions.redact(store, redactions.title_made_of(store, target))
        _append(store, found)
        settle(store)
    return found


def settle(store: Store, later: Store | None = None) -> None:
    """Erases what belongs to something purged, or repeats erased text, but was written elsewhere meanwhile."""
    if not store.value("SELECT 1 FROM purged UNION ALL SELECT 1 FROM unchecked LIMIT 1"):
        return
    with store.writing(), summaries.deferred(store):
        here_only = set(store.column(_HERE_ONLY))
        _follow_up(store, here_only, later)
        if here_only:  # what follows from an erasure that is never sent is not sent either
            last = store.value("SELECT max(rowid) FROM records WHERE kind IN " + _ERASURES)
            _follow_up(store, set(), later)
            sql = f"""INSERT OR IGNORE INTO unsent_erasures
                      SELECT id FROM records WHERE rowid > ? AND kind IN {_ERASURES}"""
            store.run(sql, (last,))
        store.run("DELETE FROM unchecked; DELETE FROM projects WHERE id IN (SELECT target FROM purged)")


def _follow_up(store: Store, ignored: set[str], later: Store | None) -> None:
    sql = f"""WITH gone AS NOT MATERIALIZED (
                  SELECT target FROM purged WHERE target NOT IN (SELECT value FROM json_each(?1)))
              SELECT id FROM ({_BELONGINGS}) WHERE id NOT IN purged"""
    _name_steps(store, ignored)
    while True:
        found = late_copies.unchecked(store, ignored, later)
        copied = [each for each in found.whole if not each.startswith("ent_")]
        late = store.column(sql, (json.dumps(list(ignored)),))
        late += [entry for each in found.whole if each.startswith("ent_") for entry in reach(store, each)]
        titles = [title for step in copied for title in redactions.title_made_of(store, step)]
        redactions.redact(store, found.parts + titles)
        if copied:
            _write(store, copied[0], Purge(copied))
        _append(store, list(dict.fromkeys(late)))
        if not late:
            return


def _name_steps(store: Store, ignored: set[str]) -> None:
    """Tells the other devices of the steps that a purged session had here, and not where it was purged."""
    for session in sorted(set(store.column("SELECT session FROM unnamed_steps")) - ignored):
        sql = "SELECT step FROM unnamed_steps WHERE session = ? AND step NOT IN purged"
        if named := store.column(sql, (session,)):
            own = marks.select(store, "session = ?1 AND target = ?1 AND NOT purged_at", (session,))
            _write(store, session, Purge(named, [mark for _, _, mark, _ in own], session))
        store.run("DELETE FROM unnamed_steps WHERE session = ?", (session,))


def carry_over(source: Store, target: Store) -> None:
    """Repeats in `target` the purges and redactions of `source`, and keeps the same projects off the hub."""
    # With the checkouts, a project that `target` never saw gets the same id when its logs are read again.
    carried = f"kind IN {kinds.listed(kinds.Erased.NEVER)} OR kind IN ('checkout', 'placement', 'merge')"
    # A memory file would give its redacted notes again, and only what is left of them tells the copy.
    carried += """ OR target IN (
        SELECT n.id FROM records e CROSS JOIN records r ON r.id = e.target CROSS JOIN entries n ON n.id = r.target
        WHERE e.kind = 'redaction' AND n.imported_from IS NOT NULL)"""
    target.run_many("REPLACE INTO kept_off VALUES (?)", source.rows("SELECT * FROM kept_off"))
    target.run_many("REPLACE INTO purged_texts VALUES (?, ?)", source.rows("SELECT * FROM purged_texts"))
    journal.merge(target, history.select(source, f"WHERE {carried} ORDER BY clock, device"))
    target.run_many(
        "INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)", source.rows("SELECT * FROM marks")
    )
    target.run_many("REPLACE INTO marked_origins VALUES (?, ?)", source.rows("SELECT * FROM marked_origins"))
    # The target's own link to the hub is out of date, and may have had erasures withheld that are to be sent.
    target.run_many(
        "DELETE FROM unsent_erasures WHERE record = ?",
        source.rows(f"SELECT id FROM records WHERE kind IN {_ERASURES}"),
    )
    target.run_many("REPLACE INTO unsent_erasures VALUES (?)", source.rows("SELECT * FROM unsent_erasures"))
    if erasure.has_traces(target):
        target.run("INSERT OR IGNORE INTO unchecked SELECT agent || '/' || id FROM sessions UNION SELECT ''")
    settle(target, source)
    wipe(target)


def _append(store: Store, targets: Sequence[str]) -> None:
    single = {each: marks.of_stored(store, each) for each in targets if "/" not in each}
    marked = [(session, mark.fingerprint) for session, found in single.values() for mark in found]
    spared = late_copies.spared(store, marked, set(targets))
    for target in targets:
        session, found = single.get(target) or marks.of_stored(store, target)
        number = sessions.number_of(store, target)
        sql = "SELECT id FROM steps WHERE number BETWEEN ? AND ?"
        named = store.column(sql, steps.span(number)) if number else []
        _write(store, target, Purge(named, found, session, spared, forks.origins(store, session)))
        spared = []


def _write(store: Store, target: str, whole: Purge) -> None:
    """Writes a purge in records of bounded size."""
    found = whole.marks or []
    for start in range(0, max(len(whole.steps), len(found), 1), _STEPS_PER_RECORD):
        part = slice(start, start + _STEPS_PER_RECORD)
        journal.append(store, target, replace(whole, steps=whole.steps[part], marks=found[part]))


def wipe(store: Store) -> None:
    """Leaves what was erased in no byte of the database or its write-ahead log.

    It rewrites the whole file, and so does nothing unless something was erased since the last time.
    """
    if not (latest := store.value("SELECT value FROM meta WHERE key = 'traces'")):
        return
    indexes = """SELECT name FROM sqlite_schema
                 WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5%' AND sql NOT LIKE '%fts5vocab%'"""
    with store.writing():
        summaries.recount_prompts(store)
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
