"""Finding the commands that failed, and the steps around them."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.model import Step
from backstory.store.archive import steps
from backstory.store.archive.search import Filters
from backstory.store.archive.search_index import POSITION_BITS
from backstory.store.database import Store
from backstory.store.families import FAMILY

_MOST_FAILURES = 200


class Failure(NamedTuple):
    session: int
    position: int
    line: str


def with_words(store: Store, filters: Filters, words: Sequence[str], least: int) -> list[Failure]:
    """The latest failures whose lines have at least so many of these words, latest first."""
    count = " + ".join(f"(t.failure LIKE :w{place})" for place in range(len(words)))
    patterns = {f"w{place}": f"%{word}%" for place, word in enumerate(words)}
    return _select(store, filters, f"{count} >= :least", patterns | {"least": least})


def of_program(store: Store, filters: Filters, program: str) -> list[Failure]:
    """The latest failures of command lines that name a program, latest first."""
    return _select(store, filters, "instr(t.text, :program)", {"program": program})


def lines_in(store: Store, session: int) -> list[str]:
    """The different lines with which a session's commands failed."""
    sql = """SELECT DISTINCT failure FROM steps INDEXED BY failed_steps
             WHERE number BETWEEN ? AND ? AND failure IS NOT NULL AND paths IS NULL"""
    return store.column(sql, steps.span(session))


def _select(store: Store, filters: Filters, condition: str, values: dict[str, object]) -> list[Failure]:
    sql = f"""SELECT t.session, t.position, t.failure AS line
              FROM sessions s CROSS JOIN steps t INDEXED BY failed_steps
                  ON t.number BETWEEN s.number << {POSITION_BITS} AND ((s.number + 1) << {POSITION_BITS}) - 1
              WHERE t.failure IS NOT NULL AND t.paths IS NULL AND {condition}
                  AND {f"s.project IN {FAMILY}" if filters.project else "true"}
                  AND NOT t.rewound AND s.agent = coalesce(:agent, s.agent)
                  AND s.last_at >= coalesce(:since, 0)
                  AND t.at BETWEEN coalesce(:since, t.at) AND coalesce(:until, t.at)
              ORDER BY t.at DESC, t.number DESC LIMIT {_MOST_FAILURES}"""
    return store.select(Failure, sql, values | filters._asdict())


def stretch(store: Store, session: int, first: int, last: int) -> list[Step]:
    """A session's turns and actions from one position to another."""
    base, _ = steps.span(session)
    where = "WHERE number BETWEEN ? AND ? AND role != 'recall' AND NOT rewound ORDER BY number"
    return steps.select(store, where, (base + max(first, 0), base + last))


def last_marked(store: Store, session: int, marker: str) -> int:
    """The position of a session's last marker with this text, or 0."""
    sql = """SELECT position FROM steps WHERE number BETWEEN ? AND ? AND role = 'marker' AND text = ?
             AND NOT rewound ORDER BY number DESC LIMIT 1"""
    return int(store.value(sql, (*steps.span(session), marker)) or 0)
