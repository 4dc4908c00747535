"""A session's steps: its turns, its actions and the recalls that reached it."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from backstory.model import Role, Step
from backstory.store.archive import search_index, sessions
from backstory.store.archive.search_index import POSITION_BITS
from backstory.store.database import Store, Values
from backstory.text.clean import one_line
from backstory.text.terms import terms

TURNS: tuple[Role, ...] = ("user", "assistant", "marker")

_DIALOGUE = ("user", "assistant")
_IS_TURN = f"role IN {TURNS} AND NOT rewound"
_COUNTED_PROMPT_CHARS = 1200
_PLAN = "Implement the following plan:"  # a generated prompt; the plan's own heading follows it

# Short words come up again and again.
_known_terms, _KNOWN_CHARS = lru_cache(maxsize=30_000)(terms), 20


class NewStep(NamedTuple):
    id: str
    at: int
    role: Role
    tool: str | None
    paths: str | None  # one a line
    text: str
    failure: str | None = None


class PlacedStep(NamedTuple):
    """A step as it travels to another store."""

    position: int
    clock: int
    id: str
    at: int
    role: Role
    tool: str | None
    paths: str | None
    text: str
    failure: str | None
    rewound: bool


def span(session: int) -> tuple[int, int]:
    """The first and last number that a session's steps can have."""
    return session << POSITION_BITS, ((session + 1) << POSITION_BITS) - 1


def session_of(number: int) -> int:
    return number >> POSITION_BITS


def select(store: Store, rest: str, values: Values) -> list[Step]:
    """For the store's own modules: `rest` follows `FROM steps`."""
    sql = f"SELECT id, session, position, role, text, at, tool, paths, failure, rewound FROM steps {rest}"
    return [
        Step._make((*row[:7], tuple(row[7].split("\n")) if row[7] else (), row[8], bool(row[9])))
        for row in store.rows(sql, values)
    ]


def of_session(
    store: Store,
    session: int,
    roles: Sequence[Role] = TURNS,
    *,
    period: tuple[int | None, int | None] = (None, None),
    limit: int = -1,
    offset: int = 0,
) -> list[Step]:
    """The steps that stand, in order."""
    return select(
        store,
        """WHERE number BETWEEN ? AND ? AND NOT rewound AND role IN (SELECT value FROM json_each(?))
             AND at BETWEEN coalesce(?, at) AND coalesce(?, at)
           ORDER BY number LIMIT ? OFFSET ?""",
        (*span(session), json.dumps(roles), *period, limit, offset),
    )


def last_prompt(store: Store, session: int, before: int | None = None) -> Step | None:
    """The user's latest turn, or the latest before a position."""
    first, last = span(session)
    where = "WHERE number BETWEEN ? AND ? AND role = 'user' AND NOT rewound ORDER BY number DESC LIMIT 1"
    return next(iter(select(store, where, (first, last if before is None else first + before))), None)


def turns_before(store: Store, session: int, position: int | None, limit: int) -> list[Step]:
    """Nearest first. Without a position, the session's last."""
    first, last = span(session)
    where = f"WHERE number BETWEEN ? AND ? AND {_IS_TURN} ORDER BY number DESC LIMIT ?"
    return select(store, where, (first, last if position is None else first + position - 1, limit))


def turns_after(store: Store, session: int, position: int, limit: int) -> list[Step]:
    first, last = span(session)
    where = f"WHERE number BETWEEN ? AND ? AND {_IS_TURN} ORDER BY number LIMIT ?"
    return select(store, where, (first + position + 1, last, limit))


def latest_actions(
    store: Store, session: int, limit: int, *, since: int | None = None, failed: bool = False
) -> list[Step]:
    """Latest first."""
    return select(
        store,
        """WHERE number BETWEEN ? AND ? AND role = 'action' AND NOT rewound AND at >= ?
           AND (failure IS NOT NULL OR NOT ?) ORDER BY number DESC LIMIT ?""",
        (*span(session), since or 0, failed, limit),
    )


def starting_with(store: Store, prefix: str, limit: int) -> list[Step]:
    return select(store, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2", (prefix, limit))


def add(store: Store, session: int, new: Collection[NewStep], clock: int) -> None:
    """Appends the steps that are not stored yet. One that is keeps its place, and takes on a changed text."""
    stored = {
        row[0]: row[1:]
        for row in store.rows(
            "SELECT s.id, number, text, paths FROM json_each(?) j JOIN steps s ON s.id = j.value",
            (json.dumps([step.id for step in new]),),
        )
    }
    # A recall's text can be pasted anywhere, so it alone does not show a fork.
    holders = {
        session_of(stored[step.id][0]): 0 for step in new if step.id in stored and step.role != "recall"
    }
    forks = [
        holder
        for holder in reversed(holders)
        if holder != session and sessions.settle_copy(store, session, holder)
    ]
    appended, edited = [], False
    for step in new:
        if step.id not in stored:
            appended.append(step)
            continue
        number, *content = stored[step.id]
        if session_of(number) in forks:
            remove(store, number, number)
            appended.append(step)
        elif session_of(number) == session and content != [step.text, step.paths]:
            _update(store, number, number, clock, "text = ?, paths = ?", (step.text, step.paths))
            edited = True
        if session_of(number) == session and step.failure:
            mark_failed(store, [(step.id, step.failure)], clock)
    _append(store, session, appended, clock)
    for each in [*forks, session] if edited else forks:
        summarise(store, each)


def _append(store: Store, session: int, new: Sequence[NewStep], clock: int) -> None:
    if not new:
        return
    start = 1 + (
        store.value("SELECT max(number) FROM steps WHERE number BETWEEN ? AND ?", span(session))
        or span(session)[0]
    )
    numbered = list(enumerate(new, start))
    store.run_many(
        f"INSERT INTO steps (number, clock, {', '.join(NewStep._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(number, clock, *step) for number, step in numbered],
    )
    search_index.add(store, [(n, step.role, step.paths, step.text, step.failure) for n, step in numbered])
    _extend_summary(store, session, new)
    _count_prompts(store, session, (step.text for step in new if step.role == "user"), 1)


def placed(store: Store, first: int, last: int, since: int = 0, limit: int = -1) -> list[PlacedStep]:
    """The steps with these numbers that changed at or after a clock, in order."""
    sql = f"""SELECT {", ".join(PlacedStep._fields)} FROM steps
              WHERE number BETWEEN ? AND ? AND clock >= ? ORDER BY number LIMIT ?"""
    return [
        PlacedStep._make((*row[:-1], bool(row[-1]))) for row in store.rows(sql, (first, last, since, limit))
    ]


def place(store: Store, session: int, new: Sequence[PlacedStep]) -> None:
    """Inserts steps at their own positions, which must be free. Call `summarise` afterwards."""
    base = span(session)[0]
    store.run_many(
        f"INSERT INTO steps (number, {', '.join(PlacedStep._fields[1:])}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(base + step.position, *step[1:]) for step in new],
    )
    search_index.add(
        store,
        [
            (base + each.position, each.role, each.paths, each.text, each.failure)
            for each in new
            if not each.rewound
        ],
    )
    _count_prompts(store, session, (step.text for step in new if step.role == "user"), 1)


def mark_failed(store: Store, failures: Iterable[tuple[str, str]], clock: int) -> None:
    """Takes each action's id and its line of failure."""
    sql = """UPDATE steps SET failure = ?2, clock = ?3
             WHERE id = ?1 AND coalesce(failure, 'failed') IN ('', 'failed') AND failure IS NOT ?2 RETURNING number"""
    for failure in failures:
        if number := store.value(sql, (*failure, clock)):
            search_index.refresh(store, number, number)


def rewind(store: Store, session: int, first: tuple[str, str], last: tuple[str, str], clock: int) -> None:
    """Each end is given by the ids it would have as a turn and as an action."""
    low, high = span(session)
    where = "SELECT number FROM steps WHERE id IN (?, ?) AND +number BETWEEN ? AND ?"
    if end := store.value(where, (*last, low, high)):
        # A first step that lies in the session's origin takes back all that the fork had added.
        start = store.value(where, (*first, low, high)) or low
        following = "SELECT number FROM steps WHERE number > ? AND number <= ? AND role != 'recall' LIMIT 1"
        _update(store, start, (store.value(following, (end, high)) or end + 1) - 1, clock, "rewound = 1")


def restate(store: Store, session: int, standing: Collection[str], clock: int) -> None:
    """Exactly these turns and actions stand. A recall follows the step before it."""
    rewound = False
    sql = "SELECT number, id, role, rewound FROM steps WHERE number BETWEEN ? AND ?"
    for number, step, role, was in store.rows(sql, span(session)):
        rewound = rewound if role == "recall" else step not in standing
        if rewound != was:
            _update(store, number, number, clock, "rewound = ?", (rewound,))


def remove(store: Store, first: int, last: int) -> None:
    search_index.remove(store, first, last)
    gone = store.rows("DELETE FROM steps WHERE number BETWEEN ? AND ? RETURNING role, text", (first, last))
    _count_prompts(store, session_of(first), (text for role, text in gone if role == "user"), -1)


def summarise(store: Store, session: int) -> None:
    """Derives what listings and ranking need of a session, after any change other than `add`."""
    standing = "FROM steps WHERE number BETWEEN ?1 AND ?2 AND NOT rewound"
    first = store.value(f"SELECT substr(text, 1, 2000) {standing} AND role = 'user' LIMIT 1", span(session))
    store.run(
        f"""UPDATE sessions SET opening = ?4, (turns, steps, chars, started_at, last_at) = (
                SELECT count(*) FILTER (WHERE role != 'action'), count(*), coalesce(sum(length(text)), 0),
                       coalesce(min(at), started_at), coalesce(max(at), started_at)
                {standing} AND role IN ('user', 'assistant', 'action'))
            WHERE number = ?3""",
        (*span(session), session, _opening(first or "")),
    )
    search_index.retitle(store, session)


def _extend_summary(store: Store, session: int, new: Sequence[NewStep]) -> None:
    """Gives what `summarise` would, without reading the steps that were there before."""
    if not (counted := [step for step in new if step.role in (*_DIALOGUE, "action")]):
        return
    times = [step.at for step in counted]
    store.run(
        """UPDATE sessions SET opening = coalesce(opening, :opening), turns = turns + :turns,
               steps = steps + :steps, chars = chars + :chars,
               started_at = iif(steps, min(started_at, :first), :first),
               last_at = iif(steps, max(last_at, :last), :last)
           WHERE number = :session""",
        {
            "opening": _opening(next((step.text for step in new if step.role == "user"), "")[:2000]),
            "turns": sum(step.role != "action" for step in counted),
            "steps": len(counted),
            "chars": sum(len(step.text) for step in counted),
            "first": min(times),
            "last": max(times),
            "session": session,
        },
    )


def _opening(prompt: str) -> str | None:
    return one_line(prompt.removeprefix(_PLAN).lstrip("# \n").partition("\n\n")[0], 80) or None


def prompt_counts(store: Store, wanted: Iterable[str]) -> tuple[dict[str, int], int]:
    """In how many of the user's own prompts each term occurs, and how many prompts there are."""
    sql = "SELECT term, prompts FROM prompt_terms WHERE term IN (SELECT value FROM json_each(?))"
    counts: dict[str, int] = dict(store.rows(sql, (json.dumps(["", *wanted]),)))
    return counts, counts.pop("", 0)


def recount_prompts(store: Store) -> None:
    """Counts afresh, so that no word of an erased prompt stays behind."""
    store.run("DELETE FROM prompt_terms")
    sql = f"SELECT substr(text, 1, {_COUNTED_PROMPT_CHARS}) FROM steps WHERE number BETWEEN ? AND ? AND role = 'user'"
    for session in store.column("SELECT number FROM sessions"):
        _count_prompts(store, session, store.column(sql, span(session)), 1)


def _update(
    store: Store, first: int, last: int, clock: int, change: str, values: Sequence[object] = ()
) -> None:
    store.run(
        f"UPDATE steps SET {change}, clock = ? WHERE number BETWEEN ? AND ?", (*values, clock, first, last)
    )
    search_index.refresh(store, first, last)


def _count_prompts(store: Store, session: int, prompts: Iterable[str], sign: int) -> None:
    # What a script or another agent typed says nothing about the user's own words.
    if store.value(f"SELECT NOT {sessions.ATTENDED} FROM sessions s WHERE number = ?", (session,)):
        return
    counts: Counter[str] = Counter()
    for prompt in prompts:
        words = set(prompt[:_COUNTED_PROMPT_CHARS].split())
        found = [_known_terms(each) if len(each) <= _KNOWN_CHARS else terms(each) for each in words]
        counts.update({""}.union(*found))
    store.run(
        """INSERT INTO prompt_terms SELECT key, value * ? FROM json_each(?) WHERE true
           ON CONFLICT DO UPDATE SET prompts = prompts + excluded.prompts""",
        (sign, json.dumps(counts, sort_keys=True)),
    )
    if sign < 0:
        store.run_many(
            "DELETE FROM prompt_terms WHERE term = ? AND prompts <= 0", [(term,) for term in counts]
        )
