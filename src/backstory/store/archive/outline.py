"""The few steps that a recap is made from. Each query reads a bounded stretch, however long the session is."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from backstory.model import Session, Step
from backstory.store.archive import sessions, steps
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.text.phrasing import goal as goals
from backstory.text.phrasing import handoff_prompt, subject

FIRST_STEPS, LAST_STEPS = 600, 3000
_START_CHARS, _END_CHARS = 3000, 1000
_AGENTS_OWN = re.compile(r"[/\\]\.\w+[/\\](?:plans|projects)[/\\]")
_TURNS_BEFORE_WORK = 30
_CHECKED_STEPS, _MOST_CHECKS = 150, 10
_CHECK_WORDS = (
    "test",
    "lint",
    "build",
    "check",
    "vet",
    "clippy",
    "compile",
    "tsc",
    "spec",
    "jest",
    "mypy",
    "unit",
)
_CHECKS = " OR ".join(f"instr(text, '{word}')" for word in _CHECK_WORDS)


class Turn(NamedTuple):
    id: str
    position: int
    at: int
    role: str
    form: str | None
    text: str  # a long one lacks its middle
    before: str | None  # the role of the step before it
    after: str | None


def _turns(store: Store, first: int, last: int, order: str, limit: int) -> list[Turn]:
    """The turns in a range, without the agent's remarks between two actions."""
    near = "SELECT role FROM steps WHERE number {} AND role != 'recall' AND NOT rewound ORDER BY number {} LIMIT 1"
    sql = f"""SELECT id, position, at, role, form,
                  iif(length(text) > {_START_CHARS + _END_CHARS},
                      substr(text, 1, {_START_CHARS}) || char(10, 10) || substr(text, -{_END_CHARS}), text),
                  ({near.format("BETWEEN s.number - s.position AND s.number - 1", "DESC")}),
                  ({near.format("BETWEEN s.number + 1 AND (s.number | 0xffffff)", "")}) AS next
              FROM steps s WHERE number BETWEEN ? AND ? AND role IN ('user', 'assistant') AND NOT rewound
                  AND (role = 'user' OR label IS NOT NULL OR next IS NOT 'action')
              ORDER BY number {order} LIMIT {limit:d}"""  # a bound limit has SQLite plan it anew each time
    return [Turn(*row) for row in store.rows(sql, (first, last))]


def first_turns(store: Store, session: int, limit: int) -> list[Turn]:
    first, _ = steps.span(session)
    return _turns(store, first, first + FIRST_STEPS, "", limit)


def last_turns(store: Store, session: int, limit: int) -> list[Turn]:
    """A session's last turns, in order."""
    return _turns(store, *_ending(store, session, LAST_STEPS), "DESC", limit)[::-1]


def _ending(store: Store, session: int, length: int) -> tuple[int, int]:
    first, last = steps.span(session)
    last = store.value("SELECT max(number) FROM steps WHERE number BETWEEN ? AND ?", (first, last)) or first
    return max(first, last - length), last


def last_steps(store: Store, session: int, length: int) -> list[Step]:
    """The actions and replies among a session's last steps, in order."""
    where = "WHERE number BETWEEN ? AND ? AND role IN ('action', 'assistant') AND NOT rewound ORDER BY number"
    return steps.select(store, where, _ending(store, session, length))


class Deed(NamedTuple):
    position: int
    form: str | None
    paths: str | None  # those that it edited, one a line
    text: str


def deeds(store: Store, session: int) -> list[Deed]:
    """The edits, commits and pull requests of a session, and its commands that may name a branch, in order."""
    return _deeds(store, *_ending(store, session, LAST_STEPS))


def deeds_before(store: Store, session: int, position: int) -> list[Deed]:
    first, _ = steps.span(session)
    return _deeds(store, first + max(0, position - LAST_STEPS), first + position - 1)


def _deeds(store: Store, first: int, last: int) -> list[Deed]:
    sql = f"""SELECT position, form, paths, iif(paths IS NULL, text, '') FROM steps
              WHERE number BETWEEN ? AND ? AND role = 'action' AND NOT rewound AND failure IS NULL AND
                  iif(paths IS NULL, label GLOB 'form:*' OR instr(text, 'git '), {steps.IS_EDIT})"""
    return [Deed(*row) for row in store.rows(sql, (first, last))]


def edits(among: Iterable[Deed]) -> list[Deed]:
    """The edits, without those of the agent's own plans and notes."""
    return [deed for deed in among if deed.paths and not _AGENTS_OWN.search(deed.paths)]


def prompts(store: Store, session: int) -> list[int]:
    """The positions of the user's prompts among a session's last steps."""
    sql = "SELECT position FROM steps WHERE number BETWEEN ? AND ? AND role = 'user' AND label IS NULL AND NOT rewound"
    return store.column(f"{sql} ORDER BY number", _ending(store, session, LAST_STEPS))


def reply_after(store: Store, session: int, position: int) -> Turn | None:
    """The reply that closed the work at a position, unless the user spoke first."""
    first, last = steps.span(session)
    turns = _turns(store, first + position, min(last, first + position + FIRST_STEPS), "", 3)
    turn = next((each for each in turns if not each.form), None)
    return turn if turn and turn.role == "assistant" else None


def checkouts(store: Store, project: str) -> list[str]:
    """The folders in which a project is checked out, on any device."""
    return store.column(f"SELECT path FROM checkouts WHERE project IN {FAMILY}", {"project": project})


def last_checks(store: Store, session: int) -> list[tuple[str, bool]]:
    """A session's last few commands that may build, test or lint, latest first, and whether each failed."""
    sql = f"""SELECT text, failure IS NOT NULL FROM steps
              WHERE number BETWEEN ? AND ? AND role = 'action' AND paths IS NULL AND NOT rewound
                  AND label NOT GLOB 'form:*' AND octet_length(text) < 200 AND ({_CHECKS})
              ORDER BY number DESC LIMIT {_MOST_CHECKS}"""
    return store.rows(sql, _ending(store, session, _CHECKED_STEPS))


def opening(store: Store, session: int) -> tuple[Turn, str] | None:
    """The first turn that says what a session is for, and its words that do."""
    first = first_turns(store, session, 1)
    if first and (words := goals.stated_by(first[0])):
        return first[0], words
    return goals.choose(first_turns(store, session, goals.TURNS_READ))


def goal(store: Store, session: int, opened: tuple[Turn, str] | None) -> tuple[Turn, str] | None:
    """The session's opening or, where the work was about something else, the turn that brought that up."""
    if not opened or opened[0].form == "plan":
        return opened
    first, _ = steps.span(session)
    done = _deeds(store, first, first + FIRST_STEPS)
    edited = edits(done)
    talk = first + opened[0].position, first + (edited[0].position if edited else FIRST_STEPS)
    sql = "SELECT 1 FROM steps WHERE number BETWEEN ? AND ? AND label = 'form:plan' LIMIT 1"
    is_planned = store.column(sql, talk) and subject.is_vague(opened[1])
    if is_planned and (plan := subject.planned(_turns(store, *talk, "", _TURNS_BEFORE_WORK), opened)):
        return plan
    return (_brought_up(store, first, opened, done) if edited else None) or opened


def _brought_up(
    store: Store, first: int, opened: tuple[Turn, str], done: list[Deed]
) -> tuple[Turn, str] | None:
    edited = edits(done)
    under_way = edited[len(edited) // 3].position
    sql = "SELECT 1 FROM steps WHERE number BETWEEN ? AND ? AND role = 'user' LIMIT 1"
    if not store.column(sql, (first + opened[0].position + 1, first + under_way)):
        return None
    files = {
        re.split(r"[/\\]", path)[-1].partition(".")[0]
        for deed in edited
        for path in (deed.paths or "").splitlines()
    }
    names = [*sorted(files), *(deed.text.partition(" ")[2] for deed in done if deed.form == "commit")]
    turns = _turns(store, first, first + under_way, "", _TURNS_BEFORE_WORK)
    return subject.brought_up(turns, opened, " ".join(names))


def taken_over(store: Store, session: Session) -> Session | None:
    """The session of the same project that this one carries on, by a handoff or as its fork."""
    first = first_turns(store, session.number, 1)
    origin = (first and handoff_prompt.session_in(first[0].text)) or session.forked_from
    found = sessions.select(store, "WHERE id = ? AND number != ?", (origin, session.number)) if origin else []
    return next((each for each in found if each.project == session.project), None)
