"""Searching for what was meant, when a word of a query is nowhere in the store."""

from itertools import islice

from backstory.archive.search.excerpts import Highlighter, searched_text
from backstory.store.archive import search
from backstory.store.database import Store
from backstory.store.memory import entry_search
from backstory.text import query as queries
from backstory.text.camel_case import with_parts
from backstory.text.languages import index_words
from backstory.text.languages.index_words import folded
from backstory.text.query import Query, Term
from backstory.text.rarity import is_word
from backstory.text.terms import terms as terms_of
from backstory.text.writing import scripts
from backstory.text.writing.folding import fold

_MAX_REPAIRS = 3
# A shorter word is one slip away from too many others.
_MIN_LETTERS, _MAX_LETTERS = 5, 24
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_LIKENESS = 0.84  # two letters missed of eight, or two wrong of thirteen


def repaired(store: Store, query: Query) -> tuple[Query, dict[str, str]]:
    """The query to run, and for each word that was replaced, its replacement."""
    plain = [term.text for term in query.terms if _is_repairable(term)]
    if query.is_sentence:  # it may well have an ordinary word that nobody has used yet
        plain = [word for word in plain if not all(map(is_word, terms_of(word)))]
    known = search.frequencies(store, list(filter(str.isascii, plain)), most=1)
    terms, repairs = list(query.terms), {}
    unknown = (index for index, term in enumerate(terms) if term.text in plain and term.text not in known)
    for index in list(islice((each for each in unknown if _is_absent(store, terms[each])), _MAX_REPAIRS)):
        term = terms[index]
        # A question has words to spare, so a guess would do it more harm than good.
        if meant := _near(store, term) or (None if query.is_sentence else _alike(store, term.text)):
            terms[index], repairs[term.text] = meant, meant.text + "…" * meant.prefix
    if query.is_sentence:
        # In prose, a hyphen often joins words that were never said together.
        joined = [term.text for term in terms if "-" in term.text and not (term.required or term.sessions)]
        said = search.frequencies(store, joined, most=1)
        terms += [part for each in joined if each not in said for part in queries.parts(each)]
    return query._replace(terms=queries.distinct(terms)), repairs


def _is_repairable(term: Term) -> bool:
    is_spelt = scripts.script_of(term.text) == scripts.ALPHABET or fold(term.text).isalpha()
    is_loose = not (term.required or term.sessions or queries.is_unspaced(term))
    return is_spelt and is_loose and _MIN_LETTERS <= len(fold(term.text)) <= _MAX_LETTERS


def _is_absent(store: Store, term: Term) -> bool:
    """Whether no step or entry has it in any form or spelling."""
    in_entries = entry_search.entries_with(store, [term], search.Filters(), every=True, limit=1)
    return not (in_entries or search.postings(store, term))


def _near(store: Store, term: Term) -> Term | None:
    """The commonest word that is one slip away, or else those that this one begins."""
    typed = fold(term.text)
    tried = _respellings(typed, _LETTERS) if typed.isascii() else _respellings_in_store(store, typed)
    if near := search.frequencies(store, tried):
        guess = queries.word(max(near, key=near.__getitem__))
        meant = _as_written(store, guess) or guess
        # A respelling can share its stem with one by chance, as "ating" for "eating" does with "at".
        if meant.text not in queries.FUNCTION_WORDS or meant.text == guess.text:
            return meant
    longer = term._replace(prefix=True)
    return longer if search.postings(store, longer) else None


def _respellings_in_store(store: Store, typed: str) -> list[str]:
    """For a word in another alphabet, whose letters are taken from the stems that begin as it does."""
    stems = set(search.stems_from(store, index_words.token(typed[0])))
    letters = "".join(sorted(set(index_words.readable("".join(stems)))))
    possible = (each for each in _respellings(typed, letters) if each[0] == typed[0])
    return [each for each in possible if folded(each).strip() in stems]


def _respellings(typed: str, letters: str) -> list[str]:
    """What a word would be without one slip: a letter swapped, missed, added or mistyped."""
    cuts = [(typed[:i], typed[i:]) for i in range(len(typed) + 1)]
    found = [head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2]]
    found += [head + letter + tail for head, tail in cuts for letter in letters]
    found += [head + tail[1:] for head, tail in cuts[:-1]]
    found += [head + letter + tail[1:] for head, tail in cuts[:-1] for letter in letters]
    return [each for each in dict.fromkeys(found) if each != typed]


def _alike(store: Store, typed: str) -> Term | None:
    """The words with the most similar stem, among those with the same first two letters."""
    from difflib import get_close_matches

    stem = search.Tokenizer(store)(folded(typed).encode())[0][2]
    start = stem[: 2 + stem.startswith(index_words.STEM)]
    similar = map(index_words.readable, search.stems_from(store, start))
    close = get_close_matches(index_words.readable(stem), list(similar), 1, _LIKENESS)
    return _as_written(store, queries.word(close[0])._replace(prefix=True)) if close else None


def _as_written(store: Store, guess: Term) -> Term | None:
    """The index holds stems, so a guess may be no word. This is one that somebody wrote in its place."""
    highlighter = Highlighter(search.Tokenizer(store), [guess])
    steps = search.steps_of(store, search.postings(store, guess)[-3:]).values()
    texts = [with_parts(searched_text(step)) for step in steps]
    written = [text[mark.start : mark.end].lower() for text in texts for mark in highlighter.marks(text)]
    return queries.word(min(written, key=len)) if written else None
