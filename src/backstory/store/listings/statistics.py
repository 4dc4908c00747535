"""Counts for the overview."""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from backstory.model import Entry
from backstory.store.archive import steps
from backstory.store.archive.sessions import ATTENDED, EXISTS
from backstory.store.database import Store
from backstory.store.listings.browsing import NEVER_RECALLED
from backstory.store.memory import entries

# Every time zone's days begin at a multiple of this.
_QUARTER_HOUR = 900_000


class Period(NamedTuple):
    start: int
    sessions: int  # attended ones that were active in it
    recalls: int  # that handed something over
    quiet: int  # that did not
    prompts: int
    prompts_answered: int
    tokens: int


class Occasion(NamedTuple):
    """What was handed over on one kind of occasion."""

    kind: str  # that of a hook's recalls, or "mcp"
    recalls: int
    tokens: int
    entries: int
    recaps: int
    fixes: int


def periods(store: Store, bounds: Sequence[int]) -> list[Period]:
    """What happened from each bound up to the next."""
    sql = """SELECT ?1 AS start, ?3 AS sessions, count(*) FILTER (WHERE quiet IS NULL) AS recalls,
                     count(quiet) AS quiet, count(*) FILTER (WHERE kind = 'prompt') AS prompts,
                     count(*) FILTER (WHERE kind = 'prompt' AND quiet IS NULL) AS prompts_answered,
                     coalesce(sum(tokens), 0) AS tokens
              FROM recalls WHERE at >= ?1 AND at < ?2"""
    active = _active(store, bounds)
    return [store.select(Period, sql, (*span, active[n]))[0] for n, span in enumerate(pairwise(bounds), 1)]


def _active(store: Store, bounds: Sequence[int]) -> Counter[int]:
    """How many sessions were active in each period, counted from 1. Only a long one has its steps read."""
    sql = f"""SELECT number, coalesce(started_at, last_at), last_at FROM sessions s
              WHERE last_at >= ? AND {EXISTS} AND {ATTENDED}"""
    moments = f"""SELECT DISTINCT at - at % {_QUARTER_HOUR} FROM steps
                  WHERE number BETWEEN ? AND ? AND role != 'recall'"""
    active: Counter[int] = Counter()
    for number, *ends in store.rows(sql, (bounds[0],)):
        first, last = (bisect_right(bounds, at) for at in ends)
        between = store.column(moments, steps.span(number)) if last - first > 1 else []
        active.update({first, last, *(bisect_right(bounds, at) for at in between)})
    return active


def sessions_since(store: Store, since: int) -> int:
    sql = f"SELECT count(*) FROM sessions s WHERE last_at >= ? AND {EXISTS} AND {ATTENDED}"
    return int(store.value(sql, (since,)))


def occasions(store: Store, since: int) -> dict[str, Occasion]:
    """By kind. As in `Item.is_recap`, a session that was only named is no recap. A fix begins with its failure."""
    items = "sum((SELECT count(*) FROM recall_items WHERE recall = r.number AND {}))"
    is_recap = "score IS NOT NULL AND substr(item, 1, 4) NOT IN ('ent_', 'trn_', 'act_')"
    is_fix = "score IS NULL AND (SELECT failure IS NOT NULL FROM steps WHERE id = item)"
    sql = f"""SELECT iif(via = 'mcp', via, kind) AS kind, count(*) AS recalls, sum(tokens) AS tokens,
                     {items.format("+item GLOB 'ent_*'")} AS entries, {items.format(is_recap)} AS recaps,
                     {items.format(f"r.kind = 'action' AND {is_fix}")} AS fixes
              FROM recalls r WHERE at >= ? AND quiet IS NULL GROUP BY 1"""
    return {each.kind: each for each in store.select(Occasion, sql, (since,))}


def silences(store: Store, since: int) -> dict[str, int]:
    """How often each reason kept a recall quiet, the commonest first."""
    sql = "SELECT quiet, count(*) FROM recalls WHERE at >= ? AND quiet IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1"
    return dict(store.rows(sql, (since,)))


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
