"""A session's steps: its turns, its actions and the recalls that reached it."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from backstory.model import Role, Step
from backstory.store import sessions
from backstory.store.database import Store, Values
from backstory.text.clean import one_line
from backstory.text.terms import split_cjk, terms

TURNS: tuple[Role, ...] = ("user", "assistant", "marker")

_POSITION_BITS = 24
_INDEXED = ("user", "assistant", "action")
_COUNTED_PROMPT_CHARS = 1200
_PLAN = "Implement the following plan:"  # a generated prompt; the plan's own heading follows it


class NewStep(NamedTuple):
    id: str
    at: int
    role: Role
    tool: str | None
    paths: str | None  # one a line
    text: str


def span(session: int) -> tuple[int, int]:
    """The first and last number that a session's steps can have."""
    return session << _POSITION_BITS, ((session + 1) << _POSITION_BITS) - 1


def session_of(number: int) -> int:
    return number >> _POSITION_BITS


def select(store: Store, rest: str, values: Values) -> list[Step]:
    """For the store's own modules: `rest` follows `FROM steps`."""
    sql = f"SELECT id, session, position, role, text, at, tool, paths, failure, rewound FROM steps {rest}"
    return [
        Step._make((*row[:7], tuple(row[7].split("\n")) if row[7] else (), row[8], bool(row[9])))
        for row in store.rows(sql, values)
    ]


def of_session(
    store: Store, session: int, roles: Sequence[Role] = TURNS, *, limit: int = -1, offset: int = 0
) -> list[Step]:
    """The steps that stand, in order."""
    return select(
        store,
        """WHERE number BETWEEN ? AND ? AND NOT rewound AND role IN (SELECT value FROM json_each(?))
           ORDER BY number LIMIT ? OFFSET ?""",
        (*span(session), json.dumps(roles), limit, offset),
    )


def last_prompt(store: Store, session: int, before: int | None = None) -> Step | None:
    """The user's latest turn, or the latest before a position."""
    first, last = span(session)
    where = "WHERE number BETWEEN ? AND ? AND role = 'user' AND NOT rewound ORDER BY number DESC LIMIT 1"
    return next(iter(select(store, where, (first, last if before is None else first + before))), None)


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
    appended = []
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
    _append(store, session, appended, clock)
    for fork in forks:
        summarise(store, fork)


def _append(store: Store, session: int, new: Sequence[NewStep], clock: int) -> None:
    start = 1 + (
        store.value("SELECT max(number) FROM steps WHERE number BETWEEN ? AND ?", span(session))
        or span(session)[0]
    )
    numbered = list(enumerate(new, start))
    store.run_many(
        "INSERT INTO steps (number, clock, id, at, role, tool, paths, text) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(number, clock, *step) for number, step in numbered],
    )
    _index(store, [(number, step.role, step.paths, step.text) for number, step in numbered])
    _count_prompts(store, session, (step.text for step in new if step.role == "user"), 1)


def mark_failed(store: Store, failures: Iterable[tuple[str, str]], clock: int) -> None:
    """Takes each action's id and its line of failure."""
    store.run_many(
        "UPDATE steps SET failure = ?2, clock = ?3 WHERE id = ?1 AND coalesce(failure, '') = ''",
        [(*failure, clock) for failure in failures],
    )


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
    _unindex(store, first, last)
    gone = store.rows("DELETE FROM steps WHERE number BETWEEN ? AND ? RETURNING role, text", (first, last))
    _count_prompts(store, session_of(first), (text for role, text in gone if role == "user"), -1)


def summarise(store: Store, session: int) -> None:
    """Derives what listings show of a session."""
    values = (*span(session), session)
    standing = "FROM steps WHERE number BETWEEN ?1 AND ?2 AND NOT rewound"
    first = (
        store.value(f"SELECT substr(text, 1, 2000) {standing} AND role = 'user' LIMIT 1", values[:2]) or ""
    )
    store.run(
        f"""UPDATE sessions SET opening = ?4, (turns, started_at, last_at) = (
                SELECT count(*), coalesce(min(at), started_at), coalesce(max(at), started_at)
                {standing} AND role IN ('user', 'assistant'))
            WHERE number = ?3""",
        (*values, one_line(first.removeprefix(_PLAN).lstrip("# \n").partition("\n\n")[0], 80) or None),
    )


def prompt_counts(store: Store, wanted: Iterable[str]) -> tuple[dict[str, int], int]:
    """In how many of the user's own prompts each term occurs, and how many prompts there are."""
    sql = "SELECT term, prompts FROM prompt_terms WHERE term IN (SELECT value FROM json_each(?))"
    counts: dict[str, int] = dict(store.rows(sql, (json.dumps(["", *wanted]),)))
    return counts, counts.pop("", 0)


def _update(
    store: Store, first: int, last: int, clock: int, change: str, values: Sequence[object] = ()
) -> None:
    _unindex(store, first, last)
    store.run(
        f"UPDATE steps SET {change}, clock = ? WHERE number BETWEEN ? AND ?", (*values, clock, first, last)
    )
    standing = "SELECT number, role, paths, text FROM steps WHERE number BETWEEN ? AND ? AND NOT rewound"
    _index(store, store.rows(standing, (first, last)))


def _index(store: Store, rows: Iterable[tuple[int, str, str | None, str]]) -> None:
    store.run_many(
        "INSERT INTO step_words (rowid, text) VALUES (?, ?)",
        [
            (number, split_cjk(f"{paths}\n{text}" if paths else text))
            for number, role, paths, text in rows
            if role in _INDEXED
        ],
    )


def _unindex(store: Store, first: int, last: int) -> None:
    store.run("DELETE FROM step_words WHERE rowid BETWEEN ? AND ?", (first, last))


def _count_prompts(store: Store, session: int, prompts: Iterable[str], sign: int) -> None:
    # What a script or another agent typed says nothing about the user's own words.
    if store.value(f"SELECT NOT {sessions.ATTENDED} FROM sessions s WHERE number = ?", (session,)):
        return
    counts = Counter(term for prompt in prompts for term in {"", *terms(prompt[:_COUNTED_PROMPT_CHARS])})
    store.run_many(
        "INSERT INTO prompt_terms VALUES (?1, ?2) ON CONFLICT DO UPDATE SET prompts = prompts + ?2",
        [(term, sign * count) for term, count in counts.items()],
    )
    if sign < 0:
        store.run_many(
            "DELETE FROM prompt_terms WHERE term = ? AND prompts <= 0", [(term,) for term in counts]
        )
