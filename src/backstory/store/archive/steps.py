"""Reading a session's steps: its turns, its actions and the recalls that reached it."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from backstory.model import Role, Step
from backstory.store import rows
from backstory.store.archive.search_index import POSITION_BITS
from backstory.store.database import Store, Values

TURNS: tuple[Role, ...] = ("user", "assistant", "marker")
# A tool whose name has one of these changes files.
EDITING = ("edit", "write", "patch", "replace", "create")
IS_EDIT = " OR ".join(f"label LIKE '%{verb}%'" for verb in EDITING)

_IS_TURN = f"role IN {TURNS} AND NOT rewound"
# A later version's role is stored as it came, and shown as a marker.
_COLUMNS = rows.columns(Step, "steps", role=f"iif(role IN {get_args(Role)}, role, 'marker')")


class NewStep(NamedTuple):
    """A step as it was read from a log. A relay sends these, so their fields are fixed."""

    id: str
    at: int
    role: Role
    label: str | None  # an action's tool, or what `label_of` makes of a form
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
    label: str | None
    paths: str | None
    text: str
    failure: str | None
    rewound: bool


def label_of(form: str) -> str:
    """The label under which a step's form is stored and sent."""
    return f"form:{form}"


def span(session: int) -> tuple[int, int]:
    """The first and last number that a session's steps can have."""
    return session << POSITION_BITS, ((session + 1) << POSITION_BITS) - 1


def number_of(session: int, position: int) -> int:
    return (session << POSITION_BITS) + position


def session_of(number: int) -> int:
    return number >> POSITION_BITS


def select(store: Store, rest: str, values: Values) -> list[Step]:
    """For the store's own modules: `rest` follows `FROM steps`."""
    return store.select(Step, f"SELECT {_COLUMNS} FROM steps {rest}", values, paths=_lines)


def _lines(text: str | None) -> tuple[str, ...]:
    return tuple(text.split("\n")) if text else ()


def placed(store: Store, first: int, last: int, since: int = 0, limit: int = -1) -> list[PlacedStep]:
    """The steps with these numbers that changed at or after a clock, in order."""
    sql = f"""SELECT {", ".join(PlacedStep._fields)} FROM steps
              WHERE number BETWEEN ? AND ? AND clock >= ? ORDER BY number LIMIT ?"""
    return store.select(PlacedStep, sql, (first, last, since, limit))


def of_session(
    store: Store,
    session: int,
    roles: Sequence[Role] = TURNS,
    *,
    period: tuple[int | None, int | None] = (None, None),
    limit: int = -1,
    offset: int = 0,
) -> list[Step]:
    """A session's steps that were not rewound, in order."""
    return select(
        store,
        """WHERE number BETWEEN ? AND ? AND NOT rewound AND role IN (SELECT value FROM json_each(?))
             AND at BETWEEN coalesce(?, at) AND coalesce(?, at)
           ORDER BY number LIMIT ? OFFSET ?""",
        (*span(session), json.dumps(roles), *period, limit, offset),
    )


def last_prompt(store: Store, session: int, before: int | None = None) -> Step | None:
    """The user's latest prompt, or the latest before a position. An answer or a shell command is none."""
    first, last = span(session)
    where = """WHERE number BETWEEN ? AND ? AND role = 'user' AND form IS NULL AND NOT rewound
               ORDER BY number DESC LIMIT 1"""
    return next(iter(select(store, where, (first, last if before is None else first + before))), None)


def turns_before(store: Store, session: int, position: int | None, limit: int) -> list[Step]:
    """The turns before a position, or the session's last turns, nearest first."""
    first, last = span(session)
    where = f"WHERE number BETWEEN ? AND ? AND {_IS_TURN} ORDER BY number DESC LIMIT ?"
    return select(store, where, (first, last if position is None else first + position - 1, limit))


def question_of(store: Store, step: Step) -> str | None:
    """The question that a step answers, if it is an answer."""
    before = turns_before(store, step.session, step.position, 1) if step.form == "answer" else []
    return next((each.text for each in before if each.form == "question"), None)


def turns_after(store: Store, session: int, position: int, limit: int) -> list[Step]:
    first, last = span(session)
    where = f"WHERE number BETWEEN ? AND ? AND {_IS_TURN} ORDER BY number LIMIT ?"
    return select(store, where, (first + position + 1, last, limit))


def latest_actions(
    store: Store, session: int, limit: int, *, since: int | None = None, failed: bool = False
) -> list[Step]:
    """A session's last actions, latest first."""
    return select(
        store,
        """WHERE number BETWEEN ? AND ? AND role = 'action' AND NOT rewound AND at >= ?
           AND (failure IS NOT NULL OR NOT ?) ORDER BY number DESC LIMIT ?""",
        (*span(session), since or 0, failed, limit),
    )


def get(store: Store, step: str) -> Step | None:
    return next(iter(select(store, "WHERE id = ?", (step,))), None)


def starting_with(store: Store, prefix: str, limit: int) -> list[Step]:
    return select(store, "WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2", (prefix, limit))


def prompt_counts(store: Store, wanted: Iterable[str]) -> tuple[dict[str, int], int]:
    """In how many of the user's own prompts each term occurs, and how many prompts there are."""
    sql = "SELECT term, prompts FROM prompt_terms WHERE term IN (SELECT value FROM json_each(?))"
    counts: dict[str, int] = dict(store.rows(sql, (json.dumps(["", *wanted]),)))
    return counts, counts.pop("", 0)


def times(store: Store, ids: Sequence[str]) -> dict[str, int]:
    """The time of each of these steps that is stored."""
    sql = "SELECT s.id, at FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value"
    return dict(store.rows(sql, (json.dumps(ids),)))
