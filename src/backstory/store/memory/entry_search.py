"""Searching the words of entries for a typed query."""

from collections.abc import Sequence

from backstory.model import Entry
from backstory.store.archive.search import Filters, quote
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.store.memory import entries
from backstory.text.languages import entry_words
from backstory.text.languages.former_terms import former_terms
from backstory.text.query import Term


def entries_with(
    store: Store, terms: Sequence[Term], filters: Filters, *, every: bool, limit: int
) -> list[Entry]:
    """Active entries that may have every term, or any, best first: a project's with those of no project."""
    wanted = [expression for term in terms if (expression := _entry_expression(term))]
    if not wanted:
        return []
    return entries.select(
        store,
        f"""JOIN entry_terms t ON t.rowid = e.number
            WHERE entry_terms MATCH :match AND e.active
              AND (:project IS NULL OR e.project IS NULL OR e.project IN {FAMILY})
              AND (:agent IS NULL OR e.author = :agent) AND (:since IS NULL OR e.at >= :since)
              AND (:until IS NULL OR e.at <= :until)
            ORDER BY bm25(entry_terms, 2, 1, 1.5), e.at DESC LIMIT :limit""",
        {"match": (" AND " if every else " OR ").join(wanted), "limit": limit, **filters._asdict()},
    )


def _entry_expression(term: Term) -> str:
    star = " *" if term.prefix else ""
    forms = [[quote(each) + star for each in entry_words.sought(" ".join(form))] for form in term.forms]
    forms += [[quote(word) for word in entry_words.of_spelling(each)] for each in term.spellings]
    if not term.text.isascii():  # for entries that are yet to be indexed again
        forms.append([quote(each) for each in former_terms(term.text)])
    either = " OR ".join(f"({' AND '.join(form)})" for form in forms if form)
    return either and f"({either})"
