"""What a project's pages list: the sessions of a branch, and the commands that failed."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from backstory.model import Session, Step
from backstory.store.archive import sessions, steps
from backstory.store.archive.search_index import POSITION_BITS
from backstory.store.database import Store
from backstory.store.families import FAMILY

_OF_PROJECT = f"s.project IN {FAMILY} AND {sessions.EXISTS} AND {sessions.ATTENDED}"


class Elsewhere(NamedTuple):
    """The sessions that began on a branch, apart from some that are at hand."""

    sessions: int
    last_at: int


def elsewhere(store: Store, project: str, branch: str, at_hand: Sequence[int]) -> Elsewhere:
    sql = f"""SELECT count(*) AS sessions, coalesce(max(last_at), 0) AS last_at
              FROM sessions s INDEXED BY sessions_by_branch WHERE branch = :branch AND {_OF_PROJECT}
                  AND number NOT IN (SELECT value FROM json_each(:at_hand))"""
    values = {"project": project, "branch": branch, "at_hand": json.dumps(at_hand)}
    return store.select(Elsewhere, sql, values)[0]


def on_branch(
    store: Store, project: str, branch: str, makers: Sequence[int], *, limit: int, offset: int
) -> list[Session]:
    """The sessions that began on a branch, and those numbered in `makers`, latest first."""
    where = f"""WHERE {_OF_PROJECT} AND (branch = :branch OR number IN (SELECT value FROM json_each(:makers)))
                ORDER BY s.last_at DESC, number DESC LIMIT :limit OFFSET :offset"""
    values = {"project": project, "branch": branch, "makers": json.dumps(makers)}
    return sessions.select(store, where, values | {"limit": limit, "offset": offset})


def agents(store: Store, project: str) -> dict[str, int]:
    """How many sessions a person held with each agent, the most first."""
    sql = f"SELECT agent, count(*) FROM sessions s WHERE {_OF_PROJECT} GROUP BY agent ORDER BY 2 DESC, 1"
    return dict(store.rows(sql, {"project": project}))


def place_of(step: Step) -> tuple[int, int]:
    """Where a step stands among the `failed` ones."""
    return step.at, steps.number_of(step.session, step.position)


def failed(store: Store, project: str, after: Sequence[int], limit: int) -> list[Step]:
    """The calls that failed with a telling line, latest first, from the start or after a `place_of`."""
    at, number = after or (None, None)
    numbers = f"""SELECT t.number FROM sessions s CROSS JOIN steps t INDEXED BY failed_steps
                      ON t.number BETWEEN s.number << {POSITION_BITS} AND ((s.number + 1) << {POSITION_BITS}) - 1
                  WHERE s.project IN {FAMILY} AND t.failure IS NOT NULL AND t.failure != '' AND t.paths IS NULL
                      AND NOT t.rewound AND (:at IS NULL OR (t.at, t.number) < (:at, :number))
                  ORDER BY t.at DESC, t.number DESC LIMIT {limit:d}"""
    where = f"WHERE number IN ({numbers}) ORDER BY at DESC, number DESC"
    return steps.select(store, where, {"project": project, "at": at, "number": number})
