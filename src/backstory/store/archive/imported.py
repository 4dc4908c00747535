"""Stored turns that one agent imported from another agent's session, which is their origin."""

import json
from collections.abc import Sequence

from backstory.store.database import Store

# The copies of those sessions and turns that are in the table `gone`. A turn may be in a part of its session.
COPIES_OF_GONE = """
    SELECT c.id FROM imported_turns CROSS JOIN steps c ON c.id = step
    WHERE origin IN gone OR (origin, c.text) IN (
        SELECT s.agent || '/' || iif(substr(s.id, 9, 1) = '~', substr(s.id, 10), s.id), o.text
        FROM steps o JOIN sessions s ON s.number = o.session WHERE o.id IN gone)"""


def note(store: Store, session: int, turns: Sequence[str], origin: str) -> None:
    """Notes the origin, named `agent/id`, of those of the turns that the session holds."""
    sql = """REPLACE INTO imported_turns SELECT s.id, ? FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value
             WHERE session = ?"""
    store.run(sql, (origin, json.dumps(turns), session))
