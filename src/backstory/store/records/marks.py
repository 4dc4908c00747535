"""Marks: the fingerprints that a purge record carries, by which every device knows the text under another id."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec

from backstory.store.archive import sessions, steps
from backstory.store.database import Store, Values
from backstory.text import fingerprints
from backstory.text.fingerprints import Fingerprint

_Number = Annotated[int, msgspec.Meta(gt=-(1 << 63), le=(1 << 63) - 1)]


class Mark(msgspec.Struct, array_like=True, frozen=True):
    at: _Number  # the step's time, or 0 for a title or an entry
    words: _Number
    digest: _Number
    holes: tuple[int, ...] = ()

    @property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.words, self.digest, self.holes)


def of_stored(store: Store, target: str, known: Sequence[str] = ()) -> tuple[str, list[Mark]]:
    """The session that holds a target, or '' for an entry, and the marks of its texts but the `known` steps."""
    texts = "SELECT at, coalesce(nullif(text, ''), paths, '') FROM steps WHERE role != 'recall' AND"
    if number := sessions.number_of(store, target):
        sql = f"{texts} number BETWEEN ? AND ? AND id NOT IN (SELECT value FROM json_each(?))"
        title = store.rows("SELECT 0, title FROM sessions WHERE number = ? AND title != ''", (number,))
        return target, _marks(title + store.rows(sql, (*steps.span(number), json.dumps(known))))
    if session := session_of(store, target):
        return session, _marks(store.rows(f"{texts} id = ?", (target,)))
    return "", _marks(store.rows("SELECT 0, text FROM entries WHERE id = ?", (target,)))


def session_of(store: Store, step: str) -> str:
    """`agent/id` of the session that holds a step; empty if none does."""
    sql = "SELECT agent || '/' || s.id FROM steps t JOIN sessions s ON s.number = t.session WHERE t.id = ?"
    return str(store.value(sql, (step,)) or "")


def _marks(texts: Iterable[tuple[int, str]]) -> list[Mark]:
    return [Mark(at, *found) for at, text in texts if (found := fingerprints.of(text))]


def keep(store: Store, session: str, target: str, marks: Sequence[Mark], purged_at: int) -> None:
    store.run_many(
        "INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?7) ON CONFLICT DO UPDATE SET purged_at = max(purged_at, ?7)",
        [(session, target, m.at, m.digest, m.words, json.dumps(m.holes), purged_at) for m in marks],
    )


def select(store: Store, where: str, values: Values) -> list[tuple[str, str, Mark, int]]:
    """For the store's own modules: each mark with its session and target before it, and the purge's time."""
    sql = f"SELECT session, target, at, words, digest, holes, purged_at FROM marks WHERE {where}"
    return [
        (session, target, Mark(at, words, digest, tuple(json.loads(holes))), purged_at)
        for session, target, at, words, digest, holes, purged_at in store.rows(sql, values)
    ]
