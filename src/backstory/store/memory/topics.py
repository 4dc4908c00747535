"""Topics, and the sessions and branches that are bound to them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from backstory.model import Entry, Session
from backstory.store import rows
from backstory.store.archive import sessions
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY, root_of
from backstory.store.memory import entries


class Topic(NamedTuple):
    id: str
    project: str
    name: str
    spec: str
    review: bool  # its sessions start without the work's own account of itself
    closed: bool
    at: int


class Bound(NamedTuple):
    """A session, by its id, or a branch."""

    kind: Literal["session", "branch"]
    name: str


# Each session's and branch's latest binding in the project.
_CURRENT = f"""(SELECT kind, name, topic FROM (
        SELECT *, row_number() OVER (PARTITION BY kind, name ORDER BY clock DESC, device DESC) AS age
        FROM bindings WHERE project IN {FAMILY})
    WHERE age = 1)"""


def _select(store: Store, rest: str, values: Values) -> list[Topic]:
    columns = rows.columns(Topic, "t", project=root_of("t.project"))
    return store.select(Topic, f"SELECT {columns} FROM topics t {rest}", values)


def get(store: Store, topic: str) -> Topic | None:
    return next(iter(_select(store, "WHERE id = ?", (topic,))), None)


def starting_with(store: Store, prefix: str, limit: int) -> list[Topic]:
    return _select(store, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2", (prefix, limit))


def listed(store: Store, project: str | None, *, closed_too: bool = False, limit: int = -1) -> list[Topic]:
    """The topics of one project or of all: open ones first, then newest first."""
    return _select(
        store,
        f"""WHERE (:project IS NULL OR project IN {FAMILY}) AND (:closed_too OR NOT closed)
            ORDER BY closed, at DESC, id LIMIT :limit""",
        {"project": project, "closed_too": closed_too, "limit": limit},
    )


def any_bound(store: Store, project: str) -> bool:
    return bool(
        store.value(f"SELECT 1 FROM bindings WHERE project IN {FAMILY} LIMIT 1", {"project": project})
    )


def binding(store: Store, project: str, bound: Bound) -> str | None:
    """The id of its topic; "" once it was unbound, and None if it never had one."""
    sql = f"""SELECT coalesce(topic, '') FROM bindings WHERE project IN {FAMILY} AND kind = :kind AND name = :name
              ORDER BY clock DESC, device DESC LIMIT 1"""
    return next(iter(store.column(sql, {"project": project, **bound._asdict()})), None)


def bound_to(store: Store, topic: Topic) -> list[Bound]:
    sql = f"SELECT kind, name FROM {_CURRENT} WHERE topic = :id ORDER BY kind, name"
    return store.select(Bound, sql, topic._asdict())


def sessions_of(store: Store, topic: Topic, limit: int) -> list[Session]:
    """The sessions bound to a topic, and the unbound ones on its branches since it began, latest first."""
    return sessions.select(
        store,
        f"""WHERE s.project IN {FAMILY} AND {sessions.EXISTS}
              AND (s.id IN (SELECT name FROM {_CURRENT} WHERE kind = 'session' AND topic = :id)
                   OR (s.branch IN (SELECT name FROM {_CURRENT} WHERE kind = 'branch' AND topic = :id)
                       AND s.last_at >= :at AND s.kind != 'subagent'
                       AND s.id NOT IN (SELECT name FROM {_CURRENT} WHERE kind = 'session')))
            ORDER BY s.last_at DESC, number DESC LIMIT :limit""",
        {**topic._asdict(), "limit": limit},
    )


def entries_for(
    store: Store, topic: Topic, wanted: Sequence[str], agent: str | None, limit: int
) -> list[tuple[Entry, float]]:
    """The entries that a brief may hold and that have any of these terms, with their BM25 scores, best first."""
    if not wanted:
        return []
    query = " OR ".join(f'"{term}"' for term in wanted)
    scores = store.rows(
        f"""SELECT number, -bm25(entry_terms, 2, 1, 1.5) AS score
            FROM entry_terms t CROSS JOIN entries e ON number = t.rowid
            WHERE entry_terms MATCH :query AND (:agent IS NULL OR imported_from IS NOT :agent)
              AND (project IN {FAMILY} OR (project IS NULL AND domain IS NULL))
            ORDER BY score DESC, number DESC LIMIT :limit""",
        {"query": query, "project": topic.project, "agent": agent, "limit": limit},
    )
    found = entries.numbered(store, (number for number, _ in scores))
    return [(found[number], score) for number, score in scores if number in found]
