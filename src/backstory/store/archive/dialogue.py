"""What a recall's account needs of its session, each in one pass however many recalls ask."""

from backstory.model import Step
from backstory.store.archive import steps
from backstory.store.database import Store


def position_of(store: Store, session: int, step: str) -> int | None:
    sql = "SELECT position FROM steps WHERE id = ? AND session = ?"
    return next(iter(store.column(sql, (step, session))), None)


def prompt_times(store: Store, session: int) -> list[tuple[int, int]]:
    """The time and position of each of the user's prompts, in order of time."""
    sql = """SELECT at, position FROM steps WHERE number BETWEEN ? AND ? AND role = 'user'
             AND coalesce(form, 'command') = 'command' ORDER BY at"""
    return store.rows(sql, steps.span(session))


def step_at(store: Store, session: int, position: int) -> Step:
    return steps.select(store, "WHERE number = ?", (steps.number_of(session, position),))[0]


def agents_words(store: Store, session: int, position: int) -> list[tuple[int, int, str]]:
    """The position, time and text of each reply and action from a position on."""
    first, last = steps.span(session)
    sql = "SELECT position, at, text FROM steps WHERE number BETWEEN ? AND ? AND role IN ('assistant', 'action')"
    return store.rows(sql, (first + position, last))
