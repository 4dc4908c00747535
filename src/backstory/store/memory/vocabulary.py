"""The words of active entries: keeping their index, and finding entries by them.

An entry's place is its project, or '' when it can match a prompt in any project.
Beside terms, the vocabulary counts links from other spellings of words to their terms, and the languages of those.
"""

import json
from collections.abc import Collection, Iterable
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
        _count(store, place, old, -1)
    if not entry:
        return
    first, body, *cues = lines = [
        " ".join(terms(text)) for text in (entry.first_line, entry.body, *entry.cues)
    ]
    extra, links = _beside_terms("\n".join([entry.text, *entry.cues]), " ".join(lines))
    lines += [" ".join(links)] if links else []
    store.run(
        "INSERT INTO entry_terms (rowid, first_line, body, cues) VALUES (?, ?, ?, ?)",
        (number, first, body, " ".join(cues + extra)),
    )
    place = store.value(
        "INSERT INTO entry_words SELECT number, place, ? FROM entries WHERE number = ? RETURNING place",
        ("\n".join(lines), number),
    )
    _count(store, place, " ".join(lines), 1)


def _beside_terms(text: str, its_terms: str) -> tuple[list[str], list[str]]:
    """What else the full-text index gets for an entry's text, and what else the vocabulary gets."""
    if text.isascii() and is_surely_english(text):
        return [], []
    from backstory.text.languages import entry_words, index_words

    links, known = entry_words.links(text), set(its_terms.split())
    return [each for each in entry_words.extra(text) if each not in known], sorted(
        {f"{_LINK}{spelling}:{term}" for spelling, term in links}
        | {_LANGUAGE + index_words.language_of(spelling) for spelling, _ in links}
    )


def _count(store: Store, place: str, text: str, change: int) -> None:
    each = json.dumps(["", *set(text.split())])
    store.run(
        """INSERT INTO entry_vocabulary SELECT value, ?2, ?3 FROM json_each(?1) WHERE true
           ON CONFLICT DO UPDATE SET entries = entries + ?3""",
        (each, place, change),
    )
    if change < 0:
        store.run(
            "DELETE FROM entry_vocabulary WHERE term IN (SELECT value FROM json_each(?)) AND place = ? AND NOT entries",
            (each, place),
        )
