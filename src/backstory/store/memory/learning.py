"""What is yet to be learnt from, the digests that wait for a reply, and what each run did."""

import json
from typing import NamedTuple

from backstory.model import Session, Step
from backstory.store.archive import sessions, steps
from backstory.store.database import Store
from backstory.store.families import FAMILY

_KEPT_DIGESTS = 50
_FIRST, _LAST = steps.span(1)
# The number of the last step of the session `s` that a model has read, or the number before its first.
_READ_TO = f"""coalesce((
    SELECT max(coalesce(
        (SELECT number FROM steps WHERE id = l.turn AND session = s.number),
        (SELECT max(number) FROM steps WHERE at <= l.at
             AND number BETWEEN s.number * {_FIRST} AND s.number * {_FIRST} + {_LAST - _FIRST})))
    FROM learnt l WHERE l.session = s.agent || '/' || s.id AND NOT (l.withdrawn AND :again)
    ), s.number * {_FIRST} - 1)"""


class Wanted(NamedTuple):
    """Which sessions to learn from."""

    project: str | None  # None is all of them
    since: int = 0  # no turn before this is read
    ended_by: int | None = None
    again: bool = True  # whether what a run that was taken back had read is new again


def due(store: Store, wanted: Wanted) -> list[Session]:
    """The attended sessions in which the user said something that no model has read, latest first."""
    here = f"s.project IN {FAMILY}" if wanted.project else "s.project IS NOT NULL"
    where = f"""WHERE {here} AND {sessions.ATTENDED} AND s.last_at BETWEEN :since AND coalesce(:ended_by, s.last_at)
                AND EXISTS (SELECT 1 FROM steps WHERE role = 'user' AND NOT rewound AND at >= :since
                    AND number BETWEEN {_READ_TO} + 1 AND s.number * {_FIRST} + {_LAST - _FIRST})
                ORDER BY s.last_at DESC, s.number DESC"""
    return sessions.select(store, where, wanted._asdict())


def unread_steps(store: Store, session: int, wanted: Wanted, after: int | None, limit: int) -> list[Step]:
    """A session's turns and actions, from where reading stopped or else from after a position."""
    first, last = steps.span(session)
    sql = f"SELECT {_READ_TO} FROM sessions s WHERE number = :number"
    read = store.value(sql, {"number": session, "again": wanted.again}) if after is None else first + after
    where = """WHERE number BETWEEN ? AND ? AND role IN ('user', 'assistant', 'action') AND NOT rewound AND at >= ?
               ORDER BY number LIMIT ?"""
    return steps.select(store, where, (read + 1, last, wanted.since, limit))


def prompt_count(store: Store, session: int) -> int:
    sql = "SELECT count(*) FROM steps WHERE number BETWEEN ? AND ? AND role = 'user' AND NOT rewound"
    return int(store.value(sql, steps.span(session)))


def turns(store: Store, ids: list[str]) -> dict[str, Step]:
    """Those of these turns that still stand, by id."""
    where = "WHERE id IN (SELECT value FROM json_each(?)) AND NOT rewound"
    return {step.id: step for step in steps.select(store, where, (json.dumps(ids),))}


def keep_printed(store: Store, digest: str, contents: str) -> None:
    with store.writing():
        store.run("REPLACE INTO printed_digests (id, contents) VALUES (?, ?)", (digest, contents))
        sql = "DELETE FROM printed_digests WHERE number <= (SELECT max(number) FROM printed_digests) - ?"
        store.run(sql, (_KEPT_DIGESTS,))


def printed(store: Store, digest: str | None) -> str | None:
    """The contents of the printed digest with this id, or of the latest."""
    sql = "SELECT contents FROM printed_digests WHERE id = coalesce(?, id) ORDER BY number DESC LIMIT 1"
    return next(iter(store.column(sql, (digest,))), None)


class Run(NamedTuple):
    id: str
    reader: str
    at: int  # of its last digest


def runs(store: Store) -> list[Run]:
    """The runs that were not taken back, latest first."""
    sql = """SELECT body ->> 'run' AS id, body ->> 'name' AS reader, max(at) AS at FROM records r
             WHERE kind = 'digest'
                 AND NOT EXISTS (SELECT 1 FROM records WHERE target = r.target AND +kind = 'withdrawal')
             GROUP BY 1 ORDER BY max(clock) DESC"""
    return store.select(Run, sql)


class Written(NamedTuple):
    """A digest or, with a text, a proposal."""

    id: str
    project: str
    text: str | None


def written_by(store: Store, run: str) -> list[Written]:
    """A run's digests and proposals, latest first."""
    sql = """SELECT target AS id, body ->> 'project' AS project, body ->> 'text' AS text FROM records
             WHERE kind IN ('digest', 'proposal') AND body ->> 'run' = ? ORDER BY clock DESC"""
    return store.select(Written, sql, (run,))


def proposals_of(store: Store, gist: str, project: str) -> list[str]:
    """The ids of the proposals that are merged in one suggestion."""
    sql = f"SELECT id FROM suggestions WHERE gist = :gist AND project IN {FAMILY} AND reason = 'learnt'"
    return store.column(sql, {"gist": gist, "project": project})


def spent(store: Store, day: str) -> int:
    """The tokens that this device sent by itself on a day."""
    return int(store.value("SELECT value FROM meta WHERE key = 'learning on ' || ?", (day,)) or 0)


def spend(store: Store, day: str, tokens: int) -> None:
    with store.writing():
        total = spent(store, day) + tokens
        store.run("DELETE FROM meta WHERE key GLOB 'learning on *'")
        store.run("INSERT INTO meta VALUES ('learning on ' || ?, ?)", (day, total))


def paused_until(store: Store) -> int:
    """The time before which this device does not learn by itself, since a run failed."""
    return int(store.value("SELECT value FROM meta WHERE key = 'learning paused'") or 0)


def pause(store: Store, until: int) -> None:
    with store.writing():
        store.run("REPLACE INTO meta VALUES ('learning paused', ?)", (until,))


def has_begun(store: Store, project: str) -> bool:
    """Whether a model has read any of a project's sessions."""
    sql = f"""SELECT 1 FROM sessions s JOIN learnt l ON l.session = s.agent || '/' || s.id
              WHERE s.project IN {FAMILY} LIMIT 1"""
    return bool(store.value(sql, {"project": project}))
