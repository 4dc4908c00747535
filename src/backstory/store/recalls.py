"""The ledger's rows."""

import json
from collections.abc import Iterable

from backstory.model import Item, Recall
from backstory.store import rows
from backstory.store.archive import steps
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY, root_of

_COLUMNS = rows.columns(
    Recall,
    "r",
    project=root_of("r.project"),
    items="""(SELECT json_group_array(json_array(item, score, marks) ORDER BY rank)
              FROM recall_items WHERE recall = r.number)""",
)


def select(store: Store, rest: str, values: Values) -> list[Recall]:
    """For the store's own modules: `rest` follows `FROM recalls r`."""
    return store.select(Recall, f"SELECT {_COLUMNS} FROM recalls r {rest}", values, items=_items)


def _items(column: str) -> tuple[Item, ...]:
    return tuple(Item(item, score, marks) for item, score, marks in json.loads(column))


def add(store: Store, recall: Recall) -> None:
    with store.writing():
        number = store.value(
            """INSERT INTO recalls (id, device, clock, at, kind, via, agent, session, project, tokens, budget,
                                    prompt_hash, quiet, resets, inherits, tool, action)
               VALUES (:id, :device, :clock, :at, :kind, :via, :agent, :session, :project, :tokens, :budget,
                       :prompt_hash, :quiet, :resets, :inherits, :tool, :action) RETURNING number""",
            recall._asdict()
            | {"device": store.device, "clock": store.tick(), "inherits": json.dumps(recall.inherits)},
        )
        items = [(number, rank, *item) for rank, item in enumerate(recall.items)]
        store.run_many(
            "INSERT INTO recall_items (recall, rank, item, score, marks) VALUES (?, ?, ?, ?, ?)", items
        )


def claim(store: Store, recalls: Iterable[str], agent: str, session: str) -> None:
    """Gives MCP recalls their session. A call does not name it, but the log in which its id turns up does."""
    store.run_many(
        "UPDATE recalls SET session = ?, agent = ?, clock = ? WHERE id = ? AND session IS NULL",
        [(session, agent, store.tick(), recall) for recall in recalls],
    )


def prompt_key(store: Store) -> bytes:
    return bytes(store.value("SELECT value FROM meta WHERE key = 'prompt_key'"))


def starting_with(store: Store, prefix: str, limit: int) -> list[Recall]:
    return select(store, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2", (prefix, limit))


def with_ids(store: Store, ids: Iterable[str]) -> list[Recall]:
    return select(store, "WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),))


def since_reset(store: Store, agent: str, session: str) -> list[Recall]:
    """A session's recalls since its context was last emptied, without the prompts that brought nothing."""
    mine = "session = ?1 AND agent = ?2"
    return select(
        store,
        f"""WHERE {mine} AND (quiet IS NULL OR kind = 'brief' OR resets OR inherits != '[]')
              AND number >= (SELECT coalesce(max(number), 0) FROM recalls WHERE {mine} AND resets)
            ORDER BY number""",
        (session, agent),
    )


def holds_used(store: Store, agent: str, session: str) -> set[str]:
    """The entries whose hold has refused a call in this session, each in all its versions."""
    sql = """SELECT version.id FROM recalls r CROSS JOIN recall_items ON recall = r.number
             CROSS JOIN entries e ON e.id = item CROSS JOIN entries version ON version.lineage = e.lineage
             WHERE session = ? AND agent = ? AND r.kind = 'hold'"""
    return set(store.column(sql, (session, agent)))


def latest_session(store: Store, agent: str, project: str | None, other_than: str) -> str | None:
    """The agent's session in which a hook last ran."""
    sql = f"""SELECT session FROM recalls WHERE agent = :agent AND project IN {FAMILY} AND device = :device
              AND via = 'hook' AND session != :other ORDER BY at DESC LIMIT 1"""
    values = {"agent": agent, "project": project, "device": store.device, "other": other_than}
    return next(iter(store.column(sql, values)), None)


def latest_prompts(store: Store, project: str, since: int) -> dict[tuple[str, str], int]:
    """When each session of a project last sent a prompt through a hook, by agent and id, if that was since a time."""
    sql = f"""SELECT agent, session, max(at) FROM recalls INDEXED BY recalls_by_time WHERE at >= :since
              AND project IN {FAMILY} AND kind = 'prompt' AND via = 'hook' AND session IS NOT NULL GROUP BY 1, 2"""
    return {
        (agent, session): at for agent, session, at in store.rows(sql, {"project": project, "since": since})
    }


def last_time(store: Store, agent: str) -> int | None:
    """When this device last handed the agent something."""
    sql = "SELECT at FROM recalls WHERE agent = ? AND quiet IS NULL AND device = ? ORDER BY at DESC LIMIT 1"
    return next(iter(store.column(sql, (agent, store.device))), None)


def listed(
    store: Store, project: str | None, *, quiet_too: bool, limit: int, offset: int = 0
) -> list[Recall]:
    return select(
        store,
        f"""WHERE (:project IS NULL OR r.project IN {FAMILY}) AND (:quiet_too OR quiet IS NULL)
            ORDER BY at DESC, number DESC LIMIT :limit OFFSET :offset""",
        {"project": project, "quiet_too": quiet_too, "limit": limit, "offset": offset},
    )


def compacted(store: Store, session: int, arrivals: list[str], marker: str) -> set[str]:
    """The recalls of those arrival steps that lie before the session's last compaction."""
    sql = """SELECT text FROM json_each(?3) j JOIN steps s ON s.id = j.value WHERE number BETWEEN ?1 AND (
                 SELECT max(number) FROM steps WHERE number BETWEEN ?1 AND ?2 AND role = 'marker' AND text = ?4)"""
    return set(store.column(sql, (*steps.span(session), json.dumps(arrivals), marker)))


def rewound(store: Store, arrivals: list[str]) -> set[str]:
    """The recalls of those arrival steps that the user rewound past."""
    sql = "SELECT text FROM json_each(?) j JOIN steps s ON s.id = j.value WHERE rewound"
    return set(store.column(sql, (json.dumps(arrivals),))) if arrivals else set()
