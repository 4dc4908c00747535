"""Counts for the overview."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from backstory.model import Entry
from backstory.store.archive.sessions import ATTENDED, EXISTS
from backstory.store.database import Store
from backstory.store.listings.browsing import NEVER_RECALLED
from backstory.store.memory import entries


class Period(NamedTuple):
    start: int
    sessions: int  # attended ones that were last active in it
    recalls: int  # that handed something over
    quiet: int  # that did not
    prompts: int
    prompts_answered: int
    tokens: int


def periods(store: Store, bounds: Sequence[int]) -> list[Period]:
    """What happened from each bound up to the next."""
    sessions = (
        f"SELECT count(*) FROM sessions s WHERE last_at >= ?1 AND last_at < ?2 AND {EXISTS} AND {ATTENDED}"
    )
    sql = f"""SELECT ?1 AS start, ({sessions}) AS sessions, count(*) FILTER (WHERE quiet IS NULL) AS recalls,
                     count(quiet) AS quiet, count(*) FILTER (WHERE kind = 'prompt') AS prompts,
                     count(*) FILTER (WHERE kind = 'prompt' AND quiet IS NULL) AS prompts_answered,
                     coalesce(sum(tokens), 0) AS tokens
              FROM recalls WHERE at >= ?1 AND at < ?2"""
    return [store.select(Period, sql, span)[0] for span in pairwise(bounds)]


def latest_local_sessions(store: Store) -> dict[str, int]:
    """When each agent was last used on this device."""
    sql = f"SELECT agent, max(last_at) FROM sessions s WHERE device = ? AND {ATTENDED} GROUP BY agent"
    return dict(store.rows(sql, (store.device,)))


def most_recalled(store: Store, limit: int) -> list[tuple[Entry, int]]:
    counts: dict[str, int] = dict(
        store.rows(
            """SELECT item, times FROM (
                   SELECT item, count(*) AS times FROM recall_items WHERE item GLOB 'ent_*' GROUP BY item
                   ORDER BY times DESC)
               WHERE EXISTS (SELECT 1 FROM entries WHERE id = item AND active) ORDER BY times DESC LIMIT ?""",
            (limit,),
        )
    )
    found = entries.select(store, "WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(list(counts)),))
    return sorted(((entry, counts[entry.id]) for entry in found), key=lambda pair: -pair[1])


def never_recalled(store: Store, limit: int) -> list[Entry]:
    """The active entries that no recall included, oldest first, since those had the most chances."""
    return entries.select(store, f"WHERE active AND {NEVER_RECALLED} ORDER BY at, clock LIMIT ?", (limit,))
