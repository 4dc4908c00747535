"""What is derived from a session's steps: its opening and size, and how often the user types each term."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from backstory.store.archive import outline, search_index, sessions
from backstory.store.archive.steps import NewStep, span
from backstory.store.database import Store
from backstory.text.phrasing import goal
from backstory.text.terms import terms

# Short words come up again and again.
_known_terms, _KNOWN_CHARS = lru_cache(maxsize=30_000)(terms), 20
_COUNTED_PROMPT_CHARS = 1200


_waiting: dict[Store, set[int]] = {}
_unopened: dict[Store, set[int]] = {}
_uncounted: dict[Store, list[str]] = {}


@contextmanager
def deferred(store: Store) -> Iterator[None]:
    """Summarises each session once, at the end, however many of its steps are changed one by one."""
    if store in _waiting:
        yield
        return
    waiting = _waiting[store] = set()
    try:
        yield
    finally:
        del _waiting[store]
    for session in sorted(waiting):
        summarise(store, session)


def summarise(store: Store, session: int) -> None:
    """Derives what listings and ranking need of a session, from all its steps."""
    if store in _waiting:
        _waiting[store].add(session)
        return
    standing = "FROM steps WHERE number BETWEEN ?1 AND ?2 AND NOT rewound"
    store.run(
        f"""UPDATE sessions SET opening = ?4, (turns, steps, chars, started_at, last_at) = (
                SELECT count(*) FILTER (WHERE role != 'action'), count(*), coalesce(sum(length(text)), 0),
                       coalesce(min(at), started_at), coalesce(max(at), started_at)
                {standing} AND role IN ('user', 'assistant', 'action'))
            WHERE number = ?3""",
        (*span(session), session, _opening(store, session)),
    )
    search_index.retitle(store, session)


def extend(store: Store, session: int, new: Sequence[NewStep]) -> None:
    """Gives what `summarise` would after these steps were appended, reading only the session's start."""
    if not (counted := [step for step in new if step.role in ("user", "assistant", "action")]):
        return
    is_young = store.value("SELECT steps FROM sessions WHERE number = ?", (session,)) <= outline.FIRST_STEPS
    times = [step.at for step in counted]
    store.run(
        """UPDATE sessions SET turns = turns + :turns, steps = steps + :steps, chars = chars + :chars,
               started_at = iif(steps, min(started_at, :first), :first),
               last_at = iif(steps, max(last_at, :last), :last)
           WHERE number = :session""",
        {
            "turns": sum(step.role != "action" for step in counted),
            "steps": len(counted),
            "chars": sum(len(step.text) for step in counted),
            "first": min(times),
            "last": max(times),
            "session": session,
        },
    )
    if is_young and store in _unopened:
        _unopened[store].add(session)
    elif is_young:
        _set_openings(store, [session])


@contextmanager
def opening_once(store: Store) -> Iterator[None]:
    """Chooses the openings of extended sessions at the end, in one go, which is quicker than between writes."""
    waiting = _unopened[store] = set()
    try:
        yield
        _set_openings(store, sorted(waiting))
    finally:
        del _unopened[store]


def _set_openings(store: Store, numbers: Sequence[int]) -> None:
    chosen = [(_opening(store, session), session) for session in numbers]
    store.run_many("UPDATE sessions SET opening = ? WHERE number = ?", chosen)


def _opening(store: Store, session: int) -> str | None:
    """The session's goal as a title."""
    found = outline.goal(store, session, outline.opening(store, session))
    return (goal.title_of(*found) or None) if found else None


@contextmanager
def counting_once(store: Store) -> Iterator[None]:
    """Writes the counts of new prompts at the end, since sessions share most of their terms."""
    prompts = _uncounted[store] = []
    try:
        yield
        _count(store, prompts, 1)
    finally:
        del _uncounted[store]


def recount_prompts(store: Store) -> None:
    """Counts all prompts afresh, so that no word of an erased one stays behind."""
    store.run("DELETE FROM prompt_terms")
    for session in store.column("SELECT number FROM sessions"):
        count_session(store, session)


def count_session(store: Store, session: int) -> None:
    sql = f"SELECT substr(text, 1, {_COUNTED_PROMPT_CHARS}) FROM steps WHERE number BETWEEN ? AND ? AND role = 'user'"
    count_prompts(store, session, store.column(sql, span(session)), 1)


def count_prompts(store: Store, session: int, prompts: Iterable[str], sign: int) -> None:
    """Adds a session's prompts to the counts of terms or, with a `sign` of -1, takes them off."""
    # What a script or another agent typed says nothing about the user's own words. And while the counts
    # are being redone, a session that has not been reached yet will be counted whole.
    sql = f"""SELECT NOT {sessions.ATTENDED} OR number >
                  (SELECT coalesce(place, 0) FROM versions WHERE name = 'prompt counts' AND stage IS NOT NULL)
              FROM sessions s WHERE number = ?"""
    if not (prompts := list(prompts)) or store.value(sql, (session,)):
        return
    waiting = _uncounted.get(store)
    if waiting is not None and sign > 0:
        waiting += prompts
        return
    if waiting:  # or a term could be taken off before it was counted
        _count(store, waiting, 1)
        waiting.clear()
    _count(store, prompts, sign)


def _count(store: Store, prompts: Iterable[str], sign: int) -> None:
    counts: Counter[str] = Counter()
    for prompt in prompts:
        words = set(prompt[:_COUNTED_PROMPT_CHARS].split())
        found = [_known_terms(each) if len(each) <= _KNOWN_CHARS else terms(each) for each in words]
        counts.update({""}.union(*found))
    store.run(
        """INSERT INTO prompt_terms SELECT key, value * ? FROM json_each(?) WHERE true
           ON CONFLICT DO UPDATE SET prompts = prompts + excluded.prompts""",
        (sign, json.dumps({term: counts[term] for term in sorted(counts)})),
    )
    if sign < 0:
        store.run_many(
            "DELETE FROM prompt_terms WHERE term = ? AND prompts <= 0", [(term,) for term in counts]
        )
