"""Reading the full-text indexes."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backstory.model import Session, Step
from backstory.store.archive import sessions, steps
from backstory.store.archive.search_index import TAG_BITS, TAG_MASK
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.text.languages.index_words import folded
from backstory.text.query import Term
from backstory.text.terms import terms as entry_terms

# Past so many uses in the store, a word's postings do not tell how often a step has it. That halves their cost.
MANY_USES = 10_000


class Filters(NamedTuple):
    project: str | None = None
    agent: str | None = None
    since: int | None = None
    until: int | None = None


class Size(NamedTuple):
    """What ranking needs to know of a session."""

    number: int
    steps: int
    chars: int
    turns: int
    last_at: int
    is_subagent: bool
    straddles: bool  # part of it lies outside the times asked for


class Totals(NamedTuple):
    sessions: int
    steps: int
    chars: int


class Exchange(NamedTuple):
    """A turn of the user's and all that follows it until the next, as numbers of steps."""

    start: int
    end: int  # the first that is not in it
    closing: int | None  # the agent's last reply that is more than a lead-in to an action


class Tokenizer:
    """The index's own tokenizer, so that what is highlighted is what matched."""

    def __init__(self, store: Store) -> None:
        self._split = store.connection.fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])

    def __call__(self, data: bytes) -> list[tuple[int, int, str]]:
        """Each word's first byte, its end and its stem."""
        return self._split(data, 4, None, include_colocated=False)  # type: ignore[return-value]


def totals(store: Store) -> Totals:
    return store.select(
        Totals,
        "SELECT count(*) AS sessions, total(steps) AS steps, total(chars) AS chars FROM sessions WHERE steps",
    )[0]


def sizes(store: Store, filters: Filters) -> dict[int, Size]:
    """The sessions that the filters let through, by number."""
    found = store.select(
        Size,
        f"""SELECT number, steps, chars, turns, last_at, kind = 'subagent' AS is_subagent,
                   started_at < :since OR last_at > :until AS straddles
            FROM sessions s WHERE steps AND {sessions.EXISTS} AND {f"project IN {FAMILY}" if filters.project else 1}
              AND (:agent IS NULL OR agent = :agent) AND (:since IS NULL OR last_at >= :since)
              AND (:until IS NULL OR started_at <= :until)""",
        filters._asdict(),
    )
    return {size.number: size for size in found}


def postings(store: Store, term: Term, session: int | None = None) -> list[int]:
    """The steps that may have the term, in order; for a plain word, once for each time that they have it,
    unless it has `MANY_USES`.

    One array crosses into Python far quicker than its rows.
    """
    return postings_and_respelt(store, term, session)[0]


def postings_and_respelt(store: Store, term: Term, session: int | None = None) -> tuple[list[int], list[int]]:
    """A term's `postings`, and those among them that one of its other spellings finds."""
    forms = [tuple(map(folded, form)) for form in term.forms]
    words = Tokenizer(store)(" ".join(each for form in forms for each in form).encode())
    if len(words) == 1 and not (term.prefix or session or _is_common(store, words[0][2])):
        uses = store.value("SELECT json_group_array(doc) FROM step_word_uses WHERE term = ?", (words[0][2],))
        found: list[int] = json.loads(uses)
    else:
        found = _matching(store, forms, term.prefix, session)
    # Until they are indexed again, the rows of an earlier version have a word as it was typed.
    others = [(each,) for each in (*term.spellings, *([] if term.text.isascii() else [term.text]))]
    if others and (more := _matching(store, others, False, session)):
        return sorted([*found, *set(more).difference(found)]), more
    return found, []


def _is_common(store: Store, stem: str) -> bool:
    return bool(store.value("SELECT cnt > ? FROM step_stems WHERE term = ?", (MANY_USES, stem)))


def _matching(store: Store, forms: Sequence[Sequence[str]], prefix: bool, session: int | None) -> list[int]:
    star = " *" if prefix else ""
    expression = " OR ".join(f"({' AND '.join(quote(each) + star for each in form)})" for form in forms)
    first, last = steps.span(session or 0)
    within = "AND rowid BETWEEN :first AND :last" if session else ""
    found: list[int] = json.loads(
        store.value(
            f"SELECT json_group_array(rowid) FROM step_words WHERE step_words MATCH :match {within}",
            {"match": expression, "first": first << TAG_BITS, "last": last << TAG_BITS | TAG_MASK},
        )
    )
    return found


def quote(phrase: str) -> str:
    return '"' + phrase.replace('"', '""') + '"'


def frequencies(store: Store, words: Sequence[str], most: int = 200) -> dict[str, int]:
    """Of these plain words, those that any step or entry has, and in how many, up to `most` of each."""
    count = "(SELECT count(*) FROM (SELECT 1 FROM {0} WHERE {0} MATCH j.value ->> {1} LIMIT :most))"
    asked = [(each, quote(folded(each)), quote(" ".join(entry_terms(each)))) for each in words]
    rows = store.rows(
        f"""SELECT j.value ->> 0, {count.format("step_words", 1)} + {count.format("entry_terms", 2)}
            FROM json_each(:asked) j""",
        {"asked": json.dumps(asked), "most": most},
    )
    return {word: found for word, found in rows if found}


def stems_from(store: Store, start: str) -> list[str]:
    """The stems in the index of steps that begin with these letters."""
    return store.column(
        "SELECT term FROM step_stems WHERE term >= ?1 AND term < ?1 || char(0x10ffff)", (start,)
    )


def steps_of(store: Store, found: Iterable[int]) -> dict[int, Step]:
    """The step behind each posting. A title has none."""
    by_number = {posting >> TAG_BITS: posting for posting in found}
    rows = steps.select(
        store, "WHERE number IN (SELECT value FROM json_each(?))", (json.dumps([*by_number]),)
    )
    return {by_number[steps.number_of(step.session, step.position)]: step for step in rows}


def exchanges_of(store: Store, numbers: Sequence[int], short: int, reach: int = 200) -> dict[int, Exchange]:
    """The exchange that each of these steps is in, as far as `reach` steps on either side.

    A reply is a lead-in if it has fewer than `short` characters and an action follows it.
    """
    rows = store.rows(
        """WITH around AS MATERIALIZED (
               SELECT value AS step,
                   coalesce((SELECT number FROM steps WHERE number BETWEEN value - :reach AND value
                             AND role = 'user' AND NOT rewound ORDER BY number DESC LIMIT 1), value) AS start,
                   coalesce((SELECT number FROM steps WHERE number BETWEEN value + 1 AND value + :reach
                             AND role = 'user' AND NOT rewound ORDER BY number LIMIT 1), value + :reach) AS stop
               FROM json_each(:numbers))
           SELECT step, start, stop,
               (SELECT number FROM steps s WHERE number BETWEEN start AND stop - 1 AND role = 'assistant'
                AND form IS NOT 'summary' AND NOT rewound
                AND (length(text) >= :short OR (SELECT role FROM steps WHERE number = s.number + 1) IS NOT 'action')
                ORDER BY number DESC LIMIT 1)
           FROM around""",
        {"numbers": json.dumps(numbers), "short": short, "reach": reach},
    )
    return {step: Exchange(start, end, closing) for step, start, end, closing in rows}


def sessions_of(store: Store, numbers: Sequence[int]) -> dict[int, Session]:
    rows = sessions.select(store, "WHERE number IN (SELECT value FROM json_each(?))", (json.dumps(numbers),))
    return {session.number: session for session in rows}
