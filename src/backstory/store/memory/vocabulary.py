"""The words of active entries: keeping their index, and finding entries by them.

An entry's place is its project, or '' when it can match a prompt in any project.
Beside terms, the vocabulary counts links from other spellings of words to their terms, and the languages of those.
"""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from backstory.model import Entry
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.text.terms import is_surely_english, terms


class Reach(NamedTuple):
    """The entries that a prompt may match: those of these places, or of all, less an agent's own memory files."""

    places: tuple[str, ...] | None
    agent: str | None


class Spread(NamedTuple):
    """How many entries have a term."""

    in_reach: int
    in_store: int


class Indexed(NamedTuple):
    """An entry's terms: the three columns of the full-text index, and the lines of `entry_words`."""

    first_line: str
    body: str
    cues: str
    words: str


# What a link and a language begin with in the vocabulary. No term has these private-use characters.
_LINK, _LANGUAGE = "\ue002", "\ue003"
_IN_PLACES = "(:places IS NULL OR place IN (SELECT value FROM json_each(:places)))"


def reach(store: Store, project: str | None, agent: str | None, *, foreign: bool) -> Reach:
    family = store.column(f"SELECT id FROM {FAMILY}", {"project": project})
    return Reach(None if foreign else ("", *family), agent)


def _values(within: Reach) -> dict[str, str | None]:
    return {"places": json.dumps(within.places) if within.places else None, "agent": within.agent}


def spread(store: Store, wanted: Iterable[str], within: Reach) -> dict[str, Spread]:
    """How many entries have each term, for the terms that an entry in reach has. The empty term counts all."""
    rows = store.rows(
        f"""SELECT term, sum(entries) FILTER (WHERE {_IN_PLACES}) AS in_reach, sum(entries) FROM entry_vocabulary
            WHERE term IN (SELECT value FROM json_each(:wanted)) GROUP BY term HAVING in_reach""",
        {**_values(within), "wanted": json.dumps(list(wanted))},
    )
    return {term: Spread(*counts) for term, *counts in rows}


def matching(store: Store, wanted: Collection[str], within: Reach, limit: int) -> list[int]:
    """The numbers of the entries in reach with any of these terms, best first by BM25."""
    if not wanted:
        return []
    return store.column(
        f"""SELECT number FROM entry_terms t CROSS JOIN entries INDEXED BY entries_reach ON number = t.rowid
            WHERE entry_terms MATCH :query AND {_IN_PLACES} AND (:agent IS NULL OR imported_from IS NOT :agent)
            ORDER BY bm25(entry_terms, 2, 1, 1.5), number DESC LIMIT :limit""",
        {**_values(within), "query": " OR ".join(f'"{term}"' for term in wanted), "limit": limit},
    )


def words(store: Store, numbers: Iterable[int]) -> dict[int, list[list[str]]]:
    """For each active entry, the terms of its first line, its body and every cue."""
    sql = "SELECT number, words FROM entry_words WHERE number IN (SELECT value FROM json_each(?))"
    rows = store.rows(sql, (json.dumps(list(numbers)),))
    return {
        number: [line.split() for line in lines.split("\n") if not line.startswith(_LINK)]
        for number, lines in rows
    }


def rules(store: Store, numbers: Iterable[int]) -> set[int]:
    """Those of the entries that are preferences or boundaries."""
    sql = """SELECT number FROM entries
             WHERE number IN (SELECT value FROM json_each(?)) AND +kind IN ('preference', 'boundary')"""
    return set(store.column(sql, (json.dumps(list(numbers)),)))


def linked_languages(store: Store) -> list[str]:
    """The languages that entries' words have links in. The empty one is that of words without their umlauts."""
    sql = "SELECT DISTINCT substr(term, 2) FROM entry_vocabulary WHERE term >= ?1 AND term < ?1 || '~'"
    return store.column(sql, (_LANGUAGE,))


def linked(store: Store, spellings: Iterable[str]) -> list[tuple[str, str]]:
    """Each of these spellings with each term that it is linked to."""
    return store.rows(
        """SELECT DISTINCT value, substr(term, length(value) + 3) FROM json_each(?1) CROSS JOIN entry_vocabulary
           WHERE term > ?2 || value || ':' AND term < ?2 || value || ';'""",
        (json.dumps(list(spellings)), _LINK),
    )


def follow(store: Store, number: int, entry: Entry | None) -> None:
    """Indexes an entry as it now stands, or with None takes it out."""
    for place, old in store.rows(
        "DELETE FROM entry_words WHERE number = ? RETURNING place, words", (number,)
    ):
        store.run("DELETE FROM entry_terms WHERE rowid = ?", (number,))
        _uncount(store, place, old)
    if entry:
        add(store, {number: indexed(entry.text, entry.cues)})


def indexed(text: str, cues: Sequence[str]) -> Indexed:
    """What the index is to hold for an entry. This is the slow part, and it needs no store."""
    first_line, _, rest = text.partition("\n")
    first, body, *of_cues = lines = [
        " ".join(filter(None, map(_terms_of, each.split()))) for each in (first_line, rest, *cues)
    ]
    extra, links = _beside_terms("\n".join([text, *cues]), " ".join(lines))
    lines += [" ".join(links)] if links else []
    return Indexed(first, body, " ".join(of_cues + extra), "\n".join(lines))


@lru_cache(50_000)
def _terms_of(word: str) -> str:
    return " ".join(terms(word))


def add(store: Store, by_number: Mapping[int, Indexed]) -> None:
    """Indexes active entries that the index does not hold."""
    import msgspec  # hooks import this module, and only read

    sql = "SELECT number, place FROM json_each(?) j CROSS JOIN entries ON number = j.value"
    places: dict[int, str] = dict(store.rows(sql, (json.dumps(list(by_number)),)))
    store.run_many(
        "INSERT INTO entry_words VALUES (?, ?, ?)",
        [(number, places[number], each.words) for number, each in by_number.items()],
    )
    held: dict[str, list[str]] = {place: [] for place in places.values()}
    for number, each in by_number.items():
        held[places[number]] += {"", *each.words.split()}
    store.run_many(
        """INSERT INTO entry_vocabulary SELECT key, ?, value FROM json_each(?) WHERE true
           ON CONFLICT DO UPDATE SET entries = entries + excluded.entries""",
        [(place, msgspec.json.encode(Counter(its), order="sorted").decode()) for place, its in held.items()],
    )
    # Last, since FTS5 writes out a segment whenever another statement that can be undone alone begins.
    store.run_many(
        "INSERT INTO entry_terms (rowid, first_line, body, cues) VALUES (?, ?, ?, ?)",
        [(number, each.first_line, each.body, each.cues) for number, each in by_number.items()],
    )


def _beside_terms(text: str, its_terms: str) -> tuple[list[str], list[str]]:
    """What else the full-text index gets for an entry's text, and what else the vocabulary gets."""
    if text.isascii() and is_surely_english(text):
        return [], []
    from backstory.text.languages import entry_words, index_words

    extra, links = entry_words.beside_terms(text)
    if not (extra or links):
        return [], []
    known = set(its_terms.split())
    return [each for each in extra if each not in known], sorted(
        {f"{_LINK}{spelling}:{term}" for spelling, term in links}
        | {_LANGUAGE + index_words.language_of(spelling) for spelling, _ in links}
    )


def _uncount(store: Store, place: str, words: str) -> None:
    where = "WHERE term IN (SELECT value FROM json_each(?)) AND place = ?"
    values = json.dumps(["", *set(words.split())]), place
    store.run(f"UPDATE entry_vocabulary SET entries = entries - 1 {where}", values)
    store.run(f"DELETE FROM entry_vocabulary {where} AND NOT entries", values)
