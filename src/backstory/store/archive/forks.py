"""Which sessions were forked from which. Sessions are named `agent/id`, and need not be stored."""

import json
from collections.abc import Iterable

from backstory.model import UNKNOWN_ORIGIN
from backstory.store.database import Store


def origins(store: Store, session: str, nearest: object = None) -> list[str]:
    """The session's origin, that one's origin and so on. A log may have just named the `nearest`."""
    agent, line = session.partition("/")[0], [session]
    sql = "SELECT forked_from FROM sessions WHERE agent = ? AND id = ?"
    origin = nearest or store.value(sql, session.partition("/")[::2])
    while origin and (name := f"{agent}/{origin}") not in line:
        line.append(name)
        origin = store.value(sql, (agent, origin))
    return line[1:]


def with_forks(store: Store, names: Iterable[str]) -> list[str]:
    """These sessions, and all that descend from them."""
    sql = """WITH RECURSIVE kin (name) AS (
                 SELECT value FROM json_each(?)
                 UNION SELECT agent || '/' || id FROM kin CROSS JOIN sessions
                       WHERE forked_from = substr(name, instr(name, '/') + 1) AND agent || '/' || forked_from = name
                         AND forked_from != ?)
             SELECT name FROM kin"""
    return store.column(sql, (json.dumps(list(names)), UNKNOWN_ORIGIN))


def orphans(store: Store) -> list[str]:
    """The forks whose origin is not stored, so that any session may be their kin."""
    return store.column(
        """SELECT agent || '/' || id FROM sessions s WHERE forked_from IS NOT NULL
           AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = s.forked_from AND agent = s.agent)"""
    )
