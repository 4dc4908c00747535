"""Counting what a purge would erase, and finding copies of its text that it would leave."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from backstory.store.archive import steps
from backstory.store.database import Store

_SOUGHT_CHARS = 200
# A shorter text, such as "yes", stands in other places by chance.
_MIN_SOUGHT_CHARS = 8
_MAX_COPIES = 1000


class Counts(NamedTuple):
    entries: int
    sessions: int
    turns: int
    actions: int
    topics: int
    suggestions: int


def counts(store: Store, reach: Sequence[str]) -> Counts:
    named = (json.dumps(reach),)
    among = "IN (SELECT value FROM json_each(?1))"
    sessions = store.column(f"SELECT number FROM sessions WHERE agent || '/' || id {among}", named)
    roles = store.column(f"SELECT role FROM steps WHERE id {among}", named)
    for number in sessions:
        roles += store.column("SELECT role FROM steps WHERE number BETWEEN ? AND ?", steps.span(number))
    entries, topics, suggestions = (
        store.value(f"SELECT count(*) FROM {table} WHERE id {among}", named)
        for table in ("entries", "topics", "suggestions")
    )
    turns = sum(map(roles.count, steps.TURNS))
    return Counts(entries, len(sessions), turns, roles.count("action"), topics, suggestions)


def copies(store: Store, text: str, reach: Sequence[str]) -> list[str]:
    """The entries, steps and titled sessions outside the reach that repeat the start of the text."""
    if len(sought := text.strip()[:_SOUGHT_CHARS]) < _MIN_SOUGHT_CHARS:
        return []
    return store.column(
        """SELECT id FROM (
               SELECT id FROM entries WHERE instr(text, ?1)
               UNION ALL SELECT agent || '/' || id FROM sessions WHERE instr(title, ?1)
               UNION ALL SELECT id FROM steps WHERE instr(text, ?1))
           WHERE id NOT IN (SELECT value FROM json_each(?2)) LIMIT ?3""",
        (sought, json.dumps(reach), _MAX_COPIES),
    )
