"""Carrying out purge and redaction records. They hold no text, and always win.

Each function returns the records whose own derived rows are out of date afterwards.
"""

import json
from collections.abc import Sequence
from typing import Annotated

import msgspec

from backstory.store.archive import forks, sessions, step_writing, steps, summaries
from backstory.store.database import Store
from backstory.store.records import blanking, history, marks
from backstory.store.records.blanking import Redaction
from backstory.store.records.history import Body, Record
from backstory.store.records.marks import Mark

Target = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]{1,600}\Z")]


class Purge(Body, omit_defaults=True):
    """Erases the target wherever it is or later arrives. The target is an id, or `agent/id` for a session."""

    KIND = "purge"

    steps: list[Target] = []  # of a session, since a fork's log repeats them
    marks: list[Mark] | None = None  # release 197f2ad gives none
    session: str = ""  # that held the marked texts; empty for an entry
    spared: list[Target] = []  # the entries and steps that fit the marks, and stay
    origins: list[Target] = []  # the sessions that `session` was forked from


ERASURES = (Purge.KIND, Redaction.KIND)


def purge(store: Store, record: Record) -> list[Record]:
    _note_traces(store, record)
    target, body = record.target, msgspec.convert(record.body, Purge)
    named = json.dumps([target, *body.steps])
    _keep_marks(store, record, body)
    store.run("INSERT OR IGNORE INTO purged SELECT value FROM json_each(?)", (named,))
    store.run(
        "DELETE FROM unknown_parts WHERE subject = ? OR id IN (SELECT value FROM json_each(?))",
        (target, named),
    )
    if session := sessions.number_of(store, target):
        unnamed = "SELECT ?, id FROM steps WHERE number BETWEEN ? AND ? AND id NOT IN purged"
        store.run(f"INSERT OR IGNORE INTO unnamed_steps {unnamed}", (target, *steps.span(session)))
        step_writing.remove_session(store, session)
    found = store.column("SELECT number FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value", (named,))
    for changed in {step_writing.remove(store, number, number) for number in found}:
        summaries.summarise(store, changed)
    sql = f"DELETE FROM records WHERE target = ? AND +kind NOT IN {ERASURES} RETURNING kind"
    kinds = set(store.column(sql, (target,)))
    if target.startswith("prj_"):
        # Later work in the same folder starts a new project.
        for table in ("checkouts", "places"):
            store.run(f"DELETE FROM {table} WHERE project = ?", (target,))
        return []
    # A suggestion that was only noticed has no record to tell its kind.
    kinds |= {"suggestion"} if target.startswith("sug_") else set()
    return [record._replace(kind=kind, body={}) for kind in kinds]


def _keep_marks(store: Store, record: Record, body: Purge) -> None:
    target = record.target
    marks.keep(store, body.session, target, body.marks or (), record.at)
    store.run_many("INSERT OR IGNORE INTO spared VALUES (?)", [(each,) for each in body.spared])
    if body.marks is None or "/" in target:  # this device may have more of a session than the purging one had
        session, own = marks.of_stored(store, target, body.steps if body.marks else ())
        marks.keep(store, session, target, own, 0)
    if body.marks or body.marks is None:
        session = body.session or (target if "/" in target else marks.session_of(store, target))
        origins = [(origin, session) for origin in (*body.origins, *forks.origins(store, session))]
        store.run_many("INSERT OR IGNORE INTO marked_origins VALUES (?, ?)", origins)
        _note_erased_in(store, session, body.origins)
    # A note that has no key of its own is known by its text, which the mark now stands for.
    store.run("DELETE FROM imports WHERE entry = ?1 AND instr(key, ?1)", (target,))


def _note_erased_in(store: Store, session: str, origins: Sequence[str] = ()) -> None:
    """Has copies looked for in a session and its kin or, without a session, among the entries."""
    kin = [(each,) for each in (session, *origins, *forks.origins(store, session))]
    store.run_many("INSERT OR IGNORE INTO unchecked VALUES (?)", kin)
    if session:
        store.run("INSERT OR IGNORE INTO unchecked VALUES ('/')")
        # The key of these hashes is in the store, so a guess at an erased prompt could be checked against them.
        store.run(
            "UPDATE recalls SET prompt_hash = NULL WHERE agent = ? AND session = ? AND prompt_hash IS NOT NULL",
            session.partition("/")[::2],
        )


def redact(store: Store, record: Record) -> list[Record]:
    """The target's clock stays as it is, for every replica does the same."""
    _note_traces(store, record)
    target, redactions = record.target, [msgspec.convert(record.body, Redaction)]
    for table in ("unknown_parts", "set_aside"):
        for fields in store.column(f"SELECT fields FROM {table} WHERE id = ?", (target,)):
            kept = blanking.blanked_unknown(json.loads(fields), redactions)
            store.run(f"UPDATE {table} SET fields = ? WHERE id = ?", (_json(kept), target))
    if target.startswith("rec_"):
        found = history.select(store, f"WHERE id = ? AND kind NOT IN {ERASURES}", (target,))
        found = [each._replace(body=blanking.blanked(target, each.body, redactions)) for each in found]
        store.run_many(
            "UPDATE records SET body = ? WHERE id = ?", [(_json(each.body), target) for each in found]
        )
        _note_erased_in(store, "")
        return found
    if "/" in target:
        _redact_session(store, target, redactions)
    elif number := store.value("SELECT number FROM steps WHERE id = ?", (target,)):
        _note_erased_in(store, marks.session_of(store, target))
        step_writing.rewrite(store, number, lambda step: blanking.blanked(target, step, redactions))
    return []


def _redact_session(store: Store, name: str, redactions: list[Redaction]) -> None:
    if number := sessions.number_of(store, name):
        columns = ", ".join(blanking.SESSION_TEXTS)
        (row,) = store.rows(f"SELECT {columns} FROM sessions WHERE number = ?", (number,))
        facts = blanking.blanked(name, dict(zip(blanking.SESSION_TEXTS, row, strict=True)), redactions)
        store.run(f"UPDATE sessions SET ({columns}) = (?, ?, ?) WHERE number = ?", (*facts.values(), number))
        summaries.summarise(store, number)


def _note_traces(store: Store, erasure: Record) -> None:
    """Has `purges.wipe` clear the erased text from the database's files."""
    store.run("INSERT OR REPLACE INTO meta VALUES ('traces', ?)", (erasure.id,))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
