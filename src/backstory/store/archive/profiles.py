"""The stored profiles of sessions, and the sessions that a new one may go on from."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from backstory.store.archive import sessions, steps
from backstory.store.archive.search_index import SESSION_SHIFT
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY

_HITS_READ = 200


class Head(NamedTuple):
    """What scoring needs of a session besides its profile. `revision` is None while it has none."""

    number: int
    id: str
    agent: str
    branch: str | None
    last_at: int
    clock: int
    forked_from: str | None
    revision: int | None


class Piece(NamedTuple):
    """The start of a step."""

    role: str
    form: str | None
    text: str
    paths: str | None


def _select(store: Store, rest: str, values: Values) -> list[Head]:
    sql = """SELECT number, id, agent, branch, last_at, s.clock, forked_from, revision
             FROM sessions s LEFT JOIN profiles ON session = number"""
    return store.select(Head, f"{sql} {rest}", values)


_EARLIER = f"{sessions.ATTENDED} AND turns > 0"


def latest(store: Store, project: str, limit: int) -> list[Head]:
    """The sessions that a person held in a project, latest first."""
    where = f"WHERE project IN {FAMILY} AND {_EARLIER} ORDER BY last_at DESC LIMIT :limit"
    return _select(store, where, {"project": project, "limit": limit})


def on_branch(store: Store, project: str, branch: str, limit: int) -> list[Head]:
    where = (
        f"WHERE branch = :branch AND +project IN {FAMILY} AND {_EARLIER} ORDER BY last_at DESC LIMIT :limit"
    )
    return _select(store, where, {"project": project, "branch": branch, "limit": limit})


def saying(store: Store, project: str, phrase: str, limit: int) -> list[Head]:
    """Some sessions of a project in which a rare phrase occurs."""
    hits = (
        f"SELECT rowid >> {SESSION_SHIFT} FROM step_words WHERE step_words MATCH :phrase ORDER BY rowid DESC"
    )
    where = f"""WHERE number IN ({hits} LIMIT {_HITS_READ}) AND +project IN {FAMILY} AND {_EARLIER}
                ORDER BY +last_at DESC LIMIT :limit"""
    quoted = '"' + phrase.replace('"', '""') + '"'
    return _select(store, where, {"project": project, "phrase": quoted, "limit": limit})


def head(store: Store, agent: str, session: str) -> Head | None:
    return next(iter(_select(store, "WHERE id = ? AND agent = ?", (session, agent))), None)


def bodies(store: Store, revisions: Sequence[int]) -> dict[int, str]:
    sql = "SELECT revision, body FROM profiles WHERE revision IN (SELECT value FROM json_each(?))"
    return dict(store.rows(sql, (json.dumps(revisions),)))


def outdated(store: Store, limit: int) -> list[int]:
    """The sessions that have changed since their profile was made, or have none, latest first."""
    return store.column(
        f"""SELECT number FROM sessions s LEFT JOIN profiles p ON session = number
            WHERE {_EARLIER} AND p.clock IS NOT s.clock ORDER BY last_at DESC LIMIT ?""",
        (limit,),
    )


def outdated_among(store: Store, latest: int, turns: int) -> list[int]:
    """Those of the `latest` sessions that are `outdated`, going back no further than so many `turns`."""
    return store.column(
        f"""SELECT number FROM (
                SELECT number, clock, sum(turns) OVER (ORDER BY last_at DESC, number) - turns AS later
                FROM (SELECT number, clock, turns, last_at FROM sessions s WHERE {_EARLIER}
                      ORDER BY last_at DESC LIMIT ?)
            ) s LEFT JOIN profiles p ON session = number WHERE later < ? AND p.clock IS NOT s.clock""",
        (latest, turns),
    )


def pieces(store: Store, session: int, chars: int, ends: int) -> list[Piece]:
    """A session's steps in order, cut to `chars`. Of a long one, only so many at each of its ends."""
    first, last = steps.span(session)
    return store.select(
        Piece,
        """SELECT role, form, substr(text, 1, ?3) AS text, paths FROM steps
           WHERE number BETWEEN ?1 AND ?2 AND NOT rewound AND (position <= ?4
                 OR number > (SELECT max(number) FROM steps WHERE number BETWEEN ?1 AND ?2) - ?4)""",
        (first, last, chars, ends),
    )


def save(store: Store, session: int, body: str) -> None:
    sql = (
        "REPLACE INTO profiles (session, clock, body) SELECT number, clock, ? FROM sessions WHERE number = ?"
    )
    store.run(sql, (body, session))


def forget(store: Store, session: int) -> None:
    store.run("DELETE FROM profiles WHERE session = ?", (session,))
