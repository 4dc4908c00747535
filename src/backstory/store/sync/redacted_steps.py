"""Carrying redacted steps through a restore. Only what a redaction left of a step tells a fork's copy of it."""

import json
from itertools import groupby

from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.sync import intake, placement
from backstory.store.sync.changes import SESSION_FACTS, Change, SessionChange


def carry_over(source: Store, target: Store) -> None:
    """Gives `target` the redacted steps that only `source` has, as its own device's to send."""
    sql = """SELECT DISTINCT t.session, t.number, t.id FROM records r CROSS JOIN steps t ON t.id = r.target
             WHERE r.kind = 'redaction' ORDER BY t.number"""
    lacking = [
        row for row in source.rows(sql) if not target.value("SELECT 1 FROM steps WHERE id = ?", row[2:])
    ]
    facts = ", ".join(f"'{name}', {name}" for name in SESSION_FACTS)
    changes: list[Change] = []
    for session, rows in groupby(lacking, lambda row: row[0]):
        sql = f"SELECT agent || '/' || id, json_object({facts}) FROM sessions WHERE number = ?"
        ((name, known),) = source.rows(sql, (session,))
        changes.append(SessionChange(name, **json.loads(known)))
        claims = placement.claims(source, session)
        for _, number, _ in rows:
            (step,) = steps.placed(source, number, number)
            changes.append(placement.as_change(step, source.device, name, claims.get(step.id, step.position)))
    with target.writing():
        intake.take(target, changes)
