"""Searching for what was meant, when a word of a query is nowhere in the store."""

from backstory.archive.search.excerpts import Highlighter, searched_text
from backstory.store.archive import search
from backstory.store.database import Store
from backstory.text import query as queries
from backstory.text.query import Query, Term
from backstory.text.query_words import indexed

_MAX_REPAIRS = 3
# A shorter word is one slip away from too many others.
_MIN_LETTERS, _MAX_LETTERS = 5, 24
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_LIKENESS = 0.84  # two letters missed of eight, or two wrong of thirteen


def repaired(store: Store, query: Query) -> tuple[Query, dict[str, str]]:
    """The query to run, and for each word that was replaced, its replacement."""
    plain = [term.text for term in query.terms if _is_repairable(term)]
    known = search.frequencies(store, plain, most=1)
    terms, repairs = list(query.terms), {}
    absent = [index for index, term in enumerate(terms) if term.text in plain and term.text not in known]
    for index in absent[:_MAX_REPAIRS]:
        term = terms[index]
        if len(term.forms) > 1 and search.postings(store, term):
            continue
        # A question has words to spare, so a guess would do it more harm than good.
        if meant := _near(store, term) or (None if query.is_sentence else _alike(store, term.text)):
            terms[index], repairs[term.text] = meant, meant.text + "…" * meant.prefix
    if query.is_sentence:
        # In prose, a hyphen often joins words that were never said together.
        joined = [term.text for term in terms if "-" in term.text and not term.required]
        said = search.frequencies(store, joined, most=1)
        terms += [part for each in joined if each not in said for part in queries.parts(each)]
    return query._replace(terms=queries.distinct(terms)), repairs


def _is_repairable(term: Term) -> bool:
    plain = term.text.isascii() and term.text.isalpha() and not term.required
    return plain and _MIN_LETTERS <= len(term.text) <= _MAX_LETTERS


def _near(store: Store, term: Term) -> Term | None:
    """The commonest word that is one slip away, or else those that this one begins."""
    if near := search.frequencies(store, _respellings(term.text.lower())):
        guess = queries.word(max(near, key=near.__getitem__))
        return _as_written(store, guess) or guess
    longer = term._replace(prefix=True)
    return longer if search.postings(store, longer) else None


def _respellings(typed: str) -> list[str]:
    """What a word would be without one slip: a letter swapped, missed, added or mistyped."""
    cuts = [(typed[:i], typed[i:]) for i in range(len(typed) + 1)]
    found = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]]
    found += [head + letter + tail for head, tail in cuts for letter in _LETTERS]
    found += [head + tail[1:] for head, tail in cuts[:-1]]
    found += [head + letter + tail[1:] for head, tail in cuts[:-1] for letter in _LETTERS]
    return [each for each in dict.fromkeys(found) if each != typed]


def _alike(store: Store, typed: str) -> Term | None:
    """The words with the most similar stem, among those with the same first two letters."""
    from difflib import get_close_matches

    stem = search.Tokenizer(store)(typed.encode())[0][2]
    close = get_close_matches(stem, search.stems_from(store, stem[:2]), 1, _LIKENESS)
    return _as_written(store, queries.word(close[0])._replace(prefix=True)) if close else None


def _as_written(store: Store, guess: Term) -> Term | None:
    """The index holds stems, so a guess may be no word. This is one that somebody wrote in its place."""
    highlighter = Highlighter(search.Tokenizer(store), [guess])
    steps = search.steps_of(store, search.postings(store, guess)[-3:]).values()
    texts = [indexed(searched_text(step)) for step in steps]  # with the parts of names as words
    written = [text[mark.start : mark.end].lower() for text in texts for mark in highlighter.marks(text)]
    return queries.word(min(written, key=len)) if written else None
