"""Sessions: what is known of each, apart from its steps."""

from collections.abc import Mapping

from backstory.model import SHORT_ID_CHARS, UNKNOWN_ORIGIN, Session
from backstory.store import rows
from backstory.store.archive import moves, search_index
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY, root_of

# Whether a short title only repeats one of the first turns, and so is no name that anyone chose.
_ECHOES = """CASE WHEN length(s.title) < 16 THEN EXISTS (
    SELECT 1 FROM steps t WHERE t.number BETWEEN s.number << 24 AND (s.number << 24) + 64 AND t.text = s.title
) ELSE 0 END"""
_COLUMNS = rows.columns(
    Session,
    "s",
    project=root_of("s.project"),
    title=f"{_ECHOES} || coalesce(s.title, '') || char(31) || coalesce(s.opening, '')",
    forked_from=f"nullif(s.forked_from, '{UNKNOWN_ORIGIN}')",
    started_at="coalesce(s.started_at, s.last_at, 0)",
    last_at="coalesce(s.last_at, s.started_at, 0)",
)
# A title alone, or a log in which nothing was said, does not make a session.
EXISTS = f"(s.turns > 0 OR s.forked_from != '{UNKNOWN_ORIGIN}')"
ATTENDED = "s.kind IN ('interactive', 'unknown')"
_SHORT_ID = 8


def select(store: Store, rest: str, values: Values) -> list[Session]:
    """For the store's own modules: `rest` follows `FROM sessions s`. Write `s.` before a column in ORDER BY."""
    return store.select(Session, f"SELECT {_COLUMNS} FROM sessions s {rest}", values, title=_title)


def _title(column: str) -> str:
    """The agent's title or, where there is none that says anything, the session's opening."""
    title, _, opening = column[1:].rpartition("\x1f")
    if title and (column[0] == "1" or title[0] in "/$"):
        from backstory.text.phrasing.substance import is_empty_title  # loads the table of word frequencies

        return opening if is_empty_title(title) else title
    return title or opening


def number_of(store: Store, name: str) -> int | None:
    """The number of the session named `agent/id`."""
    agent, _, session = name.partition("/")
    return next(
        iter(store.column("SELECT number FROM sessions WHERE id = ? AND agent = ?", (session, agent))), None
    )


def touch(store: Store, number: int, clock: int) -> None:
    """Notes that some of a session's steps changed at this clock, so that they are sent to the hub."""
    store.run(
        "UPDATE sessions SET clock = max(clock, ?), device = ? WHERE number = ?",
        (clock, store.device, number),
    )


def save(store: Store, agent: str, session: str, facts: Mapping[str, object], clock: int) -> int:
    """Adds what is known, and returns the session's number. The first directory and start time stay."""
    fields = ("kind", "project", "cwd", "branch", "title", "parent", "forked_from", "at")
    values = {name: facts.get(name) for name in fields}
    values |= {
        "id": session,
        "agent": agent,
        "device": store.device,
        "clock": clock,
        "unknown": UNKNOWN_ORIGIN,
    }
    titles = store.column("SELECT title FROM sessions WHERE id = :id AND agent = :agent", values)
    if not titles:
        store.run(
            "INSERT INTO sessions (id, agent, device, clock) VALUES (:id, :agent, :device, :clock)", values
        )
    sql = """UPDATE sessions SET
                 clock = :clock, device = :device,
                 kind = coalesce(nullif(:kind, 'unknown'), kind), title = coalesce(:title, title),
                 project = coalesce(project, :project), cwd = coalesce(cwd, :cwd), branch = coalesce(branch, :branch),
                 parent = coalesce(:parent, parent), started_at = coalesce(started_at, :at),
                 forked_from = coalesce(nullif(:forked_from, :unknown), forked_from, :forked_from)
             WHERE id = :id AND agent = :agent RETURNING number"""
    number = int(store.value(sql, values))
    if values["title"] and values["title"] not in titles:
        search_index.retitle(store, number)
    return number


def id_of_child(store: Store, agent: str, session: str, parent: str) -> str:
    """The id to store a sub-agent under: its own, unless that is short and another parent's sub-agent has it."""
    if len(session) > SHORT_ID_CHARS:
        return session
    from hashlib import blake2b  # it loads OpenSSL, which a search has no use for

    longer = f"{blake2b(parent.encode(), digest_size=4).hexdigest()}-{session}"
    sql = "SELECT 1 FROM sessions WHERE agent = ?1 AND (id = ?2 OR id = ?3 AND parent != ?4)"
    return longer if store.value(sql, (agent, longer, session, parent)) else session


def is_fork_of(store: Store, fork: int, origin: int) -> bool:
    sql = (
        "SELECT 1 FROM sessions f JOIN sessions o ON o.id = f.forked_from WHERE f.number = ? AND o.number = ?"
    )
    return bool(store.value(sql, (fork, origin)))


def settle_copy(store: Store, newcomer: int, holder: int) -> bool:
    """Notes which of two sessions with the same turn is the fork; returns whether `newcomer` is the origin."""
    sql = "SELECT id, forked_from, parent FROM sessions WHERE number = ?"
    (newcomer_id, its_origin, _), (holders_id, holders_origin, holders_parent) = (
        store.rows(sql, (each,))[0] for each in (newcomer, holder)
    )
    if moves.whole_id(newcomer_id) == moves.whole_id(holders_id):
        # An earlier version kept all of a session that moved under its own id.
        return bool(holders_id == moves.whole_id(newcomer_id))
    if holders_parent == newcomer_id:  # a sub-agent that repeats its parent's turns, and was read first
        sql = "UPDATE sessions SET forked_from = NULL WHERE number = ? AND forked_from = ?"
        store.run(sql, (newcomer, holders_id))
        return True
    is_origin = holders_origin == newcomer_id or (holders_origin is not None and its_origin is None)
    fork, origin = (holder, newcomer) if is_origin else (newcomer, holder)
    store.run(
        """UPDATE sessions SET forked_from = (SELECT id FROM sessions WHERE number = ?1), clock = ?4, device = ?5
           WHERE number = ?2 AND coalesce(forked_from, ?3) = ?3 AND kind != 'subagent'""",
        (origin, fork, UNKNOWN_ORIGIN, store.tick(), store.device),
    )
    return bool(is_origin)


def get(store: Store, agent: str, session: str) -> Session | None:
    return next(iter(select(store, "WHERE id = ? AND agent = ?", (session, agent))), None)


def numbered(store: Store, number: int) -> Session:
    return select(store, "WHERE number = ?", (number,))[0]


def starting_with(store: Store, prefix: str, limit: int) -> list[Session]:
    return select(
        store, f"WHERE id >= ?1 AND id < ?1 || '~' AND {EXISTS} ORDER BY id LIMIT ?2", (prefix, limit)
    )


def children(store: Store, session: Session) -> list[Session]:
    return select(
        store,
        f"WHERE parent = ? AND agent = ? AND {EXISTS} ORDER BY s.started_at",
        (session.id, session.agent),
    )


def listed(
    store: Store,
    project: str | None,
    *,
    every_kind: bool = False,
    agent: str | None = None,
    since: int | None = None,
    until: int | None = None,
    limit: int,
    offset: int = 0,
) -> list[Session]:
    """The sessions of one project or of all, latest first."""
    return select(
        store,
        f"""WHERE {EXISTS} AND {f"s.project IN {FAMILY}" if project else "1"} AND {"1" if every_kind else ATTENDED}
              AND (:agent IS NULL OR agent = :agent) AND (:since IS NULL OR last_at >= :since)
              AND (:until IS NULL OR started_at <= :until)
            ORDER BY s.last_at DESC, number DESC LIMIT :limit OFFSET :offset""",
        {
            "project": project,
            "agent": agent,
            "since": since,
            "until": until,
            "limit": limit,
            "offset": offset,
        },
    )


def count_since(store: Store, project: str, since: int) -> int:
    """How many sessions `listed` would give for a project since a time."""
    sql = f"SELECT count(*) FROM sessions s WHERE {EXISTS} AND project IN {FAMILY} AND {ATTENDED} AND last_at >= :since"
    return int(store.value(sql, {"project": project, "since": since}))


def count_by_agent(store: Store) -> dict[str, int]:
    return dict(store.rows(f"SELECT agent, count(*) FROM sessions s WHERE {EXISTS} GROUP BY agent"))


def short_id(store: Store, session: Session) -> str:
    """The shortest start of a session's id, of 8 characters or more, that no other session's id has."""
    sql = (
        """SELECT max(id) FROM sessions WHERE id < ?1 UNION ALL SELECT min(id) FROM sessions WHERE id > ?1"""
    )
    neighbours = [other for other in store.column(sql, (session.id,)) if other]
    starts = (session.id[:length] for length in range(_SHORT_ID, len(session.id)))
    return next((each for each in starts if not any(n.startswith(each) for n in neighbours)), session.id)
