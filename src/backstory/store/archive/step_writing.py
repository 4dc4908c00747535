"""Inserting, changing and removing steps, together with their words in the index and the counts of terms."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from backstory.store.archive import search_index, steps, summaries
from backstory.store.archive.steps import NewStep, PlacedStep, session_of, span
from backstory.store.database import Store


def append(store: Store, session: int, new: Sequence[NewStep], clock: int) -> None:
    if not new:
        return
    numbered = list(enumerate(new, last_number(store, session) + 1))
    store.run_many(
        f"INSERT INTO steps (number, clock, {', '.join(NewStep._fields)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(number, clock, *step) for number, step in numbered],
    )
    search_index.add(store, [(n, step.role, step.paths, step.text, step.failure) for n, step in numbered])
    summaries.extend(store, session, new)
    summaries.count_prompts(store, session, (step.text for step in new if step.role == "user"), 1)


def last_number(store: Store, session: int) -> int:
    """The number of a session's last step or, if it has none, the number before its first."""
    sql = "SELECT coalesce(max(number), ?1) FROM steps WHERE number BETWEEN ?1 AND ?2"
    return int(store.value(sql, span(session)))


def place(store: Store, session: int, new: Sequence[PlacedStep]) -> None:
    """Inserts steps at their own positions, which must be free. Summarise the session afterwards."""
    base = span(session)[0]
    store.run_many(
        f"INSERT INTO steps (number, {', '.join(PlacedStep._fields[1:])}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(base + step.position, *step[1:]) for step in new],
    )
    standing = [each for each in new if not each.rewound]
    search_index.add(
        store, [(base + each.position, each.role, each.paths, each.text, each.failure) for each in standing]
    )
    summaries.count_prompts(store, session, (step.text for step in new if step.role == "user"), 1)


def replace(store: Store, number: int, step: PlacedStep) -> None:
    """Puts a new version in the place of a stored step. Summarise the session afterwards."""
    place(store, remove(store, number, number), [step])


def rewrite(store: Store, number: int, change: Callable[[Mapping[str, Any]], Mapping[str, Any]]) -> None:
    """Replaces a step by what `change` makes of its fields."""
    (step,) = steps.placed(store, number, number)
    replace(store, number, PlacedStep(**change(step._asdict())))
    summaries.summarise(store, session_of(number))


def remove(store: Store, first: int, last: int) -> int:
    """Removes some steps of one session, and returns that session. Summarise it afterwards."""
    search_index.remove(store, first, last)
    gone = store.rows("DELETE FROM steps WHERE number BETWEEN ? AND ? RETURNING role, text", (first, last))
    summaries.count_prompts(store, session_of(first), (text for role, text in gone if role == "user"), -1)
    return session_of(first)


def remove_session(store: Store, session: int) -> None:
    remove(store, *span(session))
    store.run("DELETE FROM sessions WHERE number = ?", (session,))


def mark_failed(store: Store, step: str, line: str, clock: int, *, anew: bool = False) -> None:
    """Gives an action its line of failure. Only `anew` replaces a line that it already has."""
    sql = """UPDATE steps SET failure = ?2, clock = ?3 WHERE id = ?1 AND failure IS NOT ?2
             AND (coalesce(failure, 'failed') IN ('', 'failed') OR (?4 AND ?2 != 'failed')) RETURNING number"""
    if number := store.value(sql, (step, line, clock, anew)):
        search_index.refresh(store, number, number)


def rewind(
    store: Store, parts: Sequence[int], first: tuple[str, str], last: tuple[str, str], clock: int
) -> None:
    """Marks a run of steps as taken back, in a session and its parts.

    Each end is given by the ids it would have as a turn and as an action.
    """
    sql = "SELECT number, at FROM steps WHERE id IN (?, ?) AND session IN (SELECT value FROM json_each(?))"
    starts, ends = (store.rows(sql, (*ids, json.dumps(parts))) for ids in (first, last))
    if not ends:
        return
    end, until = ends[0]
    # A first step that lies in the session's origin takes back all that the fork had added.
    start, since = starts[0] if starts else (span(session_of(end))[0], until)
    for part in parts if starts else [session_of(end)]:
        # Positions do not order the steps of different parts, so times do.
        sql = "SELECT min(number), max(number) FROM steps WHERE number BETWEEN ? AND ? AND at BETWEEN ? AND ?"
        low, high = store.rows(sql, (*span(part), since, until))[0] if parts[1:] else (None, None)
        low, high = start if session_of(start) == part else low, end if session_of(end) == part else high
        if low and high:
            _set_rewound(store, low, _with_recalls(store, high), True, clock)


def _with_recalls(store: Store, end: int) -> int:
    """Recalls right after a run go too, unless this is a second reading: by now those may belong to a later turn."""
    if store.value("SELECT rewound FROM steps WHERE number = ?", (end,)):
        return end
    sql = "SELECT number FROM steps WHERE number > ? AND number <= ? AND role != 'recall' LIMIT 1"
    return int(store.value(sql, (end, span(session_of(end))[1])) or end + 1) - 1


def restate(store: Store, session: int, standing: Collection[str], clock: int) -> None:
    """Marks every turn and action but these as taken back. A recall follows the step before it."""
    rewound = False
    sql = "SELECT number, id, role, rewound FROM steps WHERE number BETWEEN ? AND ?"
    for number, step, role, was in store.rows(sql, span(session)):
        rewound = rewound if role == "recall" else step not in standing
        if rewound != was:
            _set_rewound(store, number, number, rewound, clock)


def _set_rewound(store: Store, first: int, last: int, rewound: bool, clock: int) -> None:
    sql = "UPDATE steps SET rewound = ?1, clock = ?2 WHERE number BETWEEN ?3 AND ?4 AND rewound != ?1"
    store.run(sql, (rewound, clock, first, last))
    search_index.refresh(store, first, last)
