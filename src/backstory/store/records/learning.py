"""The records of learning: a digest that a model read, an entry that it proposed, and taking either back."""

from typing import NamedTuple

from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.history import Body, Record


class Bookmark(NamedTuple):
    """The last turn of a session that a digest covers."""

    session: str  # `agent/id`
    turn: str
    at: int  # stands in for the turn once that is purged


class Reading(Body, kw_only=True):
    """A digest was read. The target is its id."""

    KIND = "digest"

    project: str
    run: str
    name: str  # of the reader
    bookmarks: list[Bookmark]


class Proposal(Body, kw_only=True):
    """A checked entry that a model proposed. The target is a suggestion's id, and the time that of its last source."""

    KIND = "proposal"

    project: str
    run: str
    gist: str
    kind: str
    text: str
    cues: list[str]
    quote: str
    sources: list[str]  # the quoted turn first
    entry: str | None = None  # the one to supersede


class Withdrawal(Body, kw_only=True):
    """The digest or proposal that is its target no longer counts."""

    KIND = "withdrawal"

    project: str
    run: str | None = None  # whose later proposal took its place


def is_withdrawn(store: Store, target: str) -> bool:
    """A proposal that a run replaced comes back when that run is taken back."""
    sql = """SELECT 1 FROM records r WHERE kind = 'digest' AND body ->> 'run' = ?
             AND EXISTS (SELECT 1 FROM records WHERE target = r.target AND +kind = 'withdrawal')"""
    found = history.of_target(store, target, Withdrawal)
    return any(not (each.run and store.value(sql, (each.run,))) for _, each in found)


def derive(store: Store, changed: Record) -> list[Record]:
    store.run("DELETE FROM learnt WHERE digest = ?", (changed.target,))
    for _, reading in history.of_target(store, changed.target, Reading):
        withdrawn = is_withdrawn(store, changed.target)
        store.run_many(
            "INSERT OR IGNORE INTO learnt VALUES (?, ?, ?, ?, ?)",
            [(changed.target, each.turn, each.session, each.at, withdrawn) for each in reading.bookmarks],
        )
    replaced = """WHERE +kind = 'proposal' AND target IN (
        SELECT target FROM records WHERE kind = 'withdrawal' AND body ->> 'run' = ?)"""
    return history.select(store, replaced, (changed.body.get("run"),))


def derive_withdrawal(store: Store, changed: Record) -> list[Record]:
    return history.select(store, "WHERE target = ? AND +kind IN ('digest', 'proposal')", (changed.target,))
