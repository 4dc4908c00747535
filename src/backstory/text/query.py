"""Reading a search query. Whatever is typed is a valid query, and none of it is index syntax."""

import re
import unicodedata
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.text.camel_case import camel_parts
from backstory.text.clean import printable
from backstory.text.languages import index_words
from backstory.text.terms import words as spelt_words
from backstory.text.writing import scripts, segmenting
from backstory.text.writing.folding import bare as unmarked
from backstory.text.writing.stemming import LATIN_LANGUAGES

MAX_QUERY_CHARS = 10_000
MAX_TERMS = 64

_PIECE = re.compile(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)')
_WORD = re.compile(r"[^\W_]+")
# What joins the words of one identifier, path or version. Other marks, such as a comma, part two terms.
_LETTERS = r"[^\W_](?:[^\W_]|[\xad\u0300-\u036f])*"
_COMPOUND = re.compile(rf"#?{_LETTERS}(?:[-_./\\:@'’]+{_LETTERS})*(?:\+\+|#)?")
_CLITIC = re.compile(r"['’](?:s|re|ve|ll|d|m)$")
_REFERS_BACK = r"(?i)\blast time\b"
_ASKING = frozenset("how what when where which who whom whose why did does".split())  # noqa: SIM905
FUNCTION_WORDS = _ASKING | frozenset(
    """a about across after again all also am among an and any are as at be because been before being between both
    but by can could do doing during each for from had has have having he her here him his i if in into is it its
    just many may me might more most much must my of on or other our shall she should since so some such than that
    the their them then there these they this those through to too us very was we were while will with would you
    your""".split()  # noqa: SIM905
)
_SENTENCE_WORDS = 7
# So many keywords describe a matter as a question does. Only the longest sessions have them all, and by chance.
_DESCRIBING_KEYWORDS = 5
# A run in a script without spaces is a sentence from this many characters and words.
_SENTENCE_RUN_CHARS, _SENTENCE_RUN_WORDS = 8, 4


class Term(NamedTuple):
    """One thing to look for. A text has it if it has any of the `forms`, and also matches `pattern`."""

    text: str
    forms: tuple[tuple[str, ...], ...]  # each is all of some phrases; a phrase's words are adjacent
    pattern: str | None = None  # over `bare` text, for what the index does not keep: endings and punctuation
    required: bool = False  # even of a partial match
    prefix: bool = False  # its last word may go on
    spellings: tuple[str, ...] = ()  # single words, as the index holds them, that find it too
    is_exact: bool = False  # its pattern holds even for a partial match
    sessions: tuple[int, ...] = ()  # those that made what it names, and so have it whatever their text


class Query(NamedTuple):
    terms: tuple[Term, ...]
    is_sentence: bool  # then its words describe the matter, and the best match need not have them all


def parse(text: str) -> Query:
    if len(text) > MAX_QUERY_CHARS:
        raise InvalidInputError(f"A query has at most {MAX_QUERY_CHARS:,} characters.")
    text = unicodedata.normalize("NFC", printable(text))
    pieces = _PIECE.findall(text)
    quoted = [_quoted(phrase) for phrase, _ in pieces if _WORD.search(phrase)]
    bare = " ".join(word for _, word in pieces if word)
    is_sentence = _is_sentence(bare)
    loose = _terms(bare)
    telling = _terms(re.sub(_REFERS_BACK, " ", bare)) if is_sentence else loose
    telling = [term for term in telling if term.text.lower() not in FUNCTION_WORDS]
    terms = quoted + (telling if telling or quoted else loose)
    return Query(distinct(terms), is_sentence or len(distinct(telling)) >= _DESCRIBING_KEYWORDS)


def loosened(query: Query) -> tuple[Term, ...]:
    """The terms of a partial match: `#240` is any 240, and a run without spaces is each of its words."""
    terms: list[Term] = []
    for term in query.terms:
        if term.required or term.is_exact:
            terms.append(term)
        elif is_unspaced(term):
            terms += [*map(_unspaced, _words_of(term.text))] or [term]
        else:
            terms.append(term if query.is_sentence else term._replace(pattern=None))
    return distinct(terms)


def is_unspaced(term: Term) -> bool:
    """Whether it is a run in a script without spaces, which is found inside longer runs."""
    return not term.required and scripts.script_of(term.text) in scripts.UNSPACED


def word(text: str) -> Term:
    if scripts.script_of(text) == scripts.ALPHABET:
        return Term(text, ((text,),))
    plain = unmarked(text)
    words = _WORD.findall(plain)
    parts = _WORD.findall(camel_parts(plain))
    # wait_agent, waitAgent and waitagent are one name, but 1.0.21 is not 1021.
    joined = ["".join(words)] if all(each.isalpha() for each in words) else []
    forms = dict.fromkeys([" ".join(words), " ".join(parts), *joined])
    marked = text.startswith("#") or text.endswith(("+", "#"))
    pattern = rf"(?<![^\W_]){re.escape(plain)}" if text[0] != "#" else re.escape(plain) + "(?![0-9a-z])"
    spellings = tuple(index_words.spellings(text, LATIN_LANGUAGES)) if plain.isalpha() else ()
    return Term(text, tuple((form,) for form in forms), pattern if marked else None, spellings=spellings)


def parts(hyphenated: str) -> list[Term]:
    found = (each for each in hyphenated.split("-") if each.isalpha() and len(each) > 2)
    return [word(each) for each in found if each.lower() not in FUNCTION_WORDS]


def file_term(path: str) -> Term:
    """Finds the actions that may name a file, by the last part of its path."""
    name = _quoted(path.rstrip("/").rpartition("/")[2])
    if not _WORD.search(name.text):
        raise InvalidInputError(f"{path!r} does not name a file or folder.")
    return name._replace(text=path, pattern=None)


def is_question(text: str) -> bool:
    words = text.lower().split()
    return len(words) > 2 and (words[0] in _ASKING or words[-1].endswith(("?", "？", "؟")))


def _is_sentence(bare: str) -> bool:
    words = bare.lower().split()
    runs = (run for run in index_words.unspaced_runs(bare) if len(run) >= _SENTENCE_RUN_CHARS)
    if any(len(spelt_words(run)) >= _SENTENCE_RUN_WORDS for run in runs):
        return True
    is_prose = len(words) >= _SENTENCE_WORDS and sum(each in FUNCTION_WORDS for each in words) > 1
    return is_prose or is_question(bare)


def _terms(bare: str) -> list[Term]:
    terms: list[Term] = []
    before = ""
    for piece, script in _by_script(bare):
        if script == scripts.LATIN:
            terms += [word(_CLITIC.sub("", each)) for each in _COMPOUND.findall(piece)]
        elif script == scripts.ALPHABET:
            terms.append(word(piece))
        elif not (before[-1:].isalnum() and segmenting.is_particle(piece)):  # as in Redis를
            terms.append(_unspaced(piece))
        before = piece
    return terms


def _by_script(text: str) -> list[tuple[str, str]]:
    """Each run in a script other than Latin, and as Latin all that lies between them."""
    pieces, last = [], 0
    for start, end, script in scripts.runs(text):
        if script != scripts.LATIN:
            pieces.append((text[last:start], scripts.LATIN))
            pieces += [(text[start:end], script)] if unmarked(text[start:end]).strip() else []
            last = end
    return [*pieces, (text[last:], scripts.LATIN)]


def _words_of(run: str) -> list[str]:
    found = [term for _, its in spelt_words(run) for term in its]
    is_korean = scripts.script_of(run) == scripts.HANGUL
    return [half for each in found for half in (is_korean and segmenting.halves(each)) or [each]]


def _unspaced(run: str) -> Term:
    sought = segmenting.sought(run)
    return Term(run, ((" ".join(segmenting.pairs(sought)),),), prefix=_is_lone(sought))


def _is_lone(piece: str) -> bool:
    """Whether it is one character of a script without spaces, which the index holds only within pairs."""
    return scripts.script_of(piece) in scripts.UNSPACED and len(segmenting.units(piece)) == 1


def _quoted(typed: str) -> Term:
    typed = " ".join(typed.split())
    phrase = unmarked(typed)
    pieces = [
        " ".join(_WORD.findall(unmarked(piece))) if script == scripts.LATIN else piece
        for piece, script in _by_script(typed)
    ]
    # The pattern alone looks for a lone character.
    phrases = tuple(each for each in pieces if each and not _is_lone(each))
    start = "(?<![0-9a-z])" if phrase[:1].isascii() and phrase[:1].isalnum() else ""
    end = "(?![0-9a-z])" if phrase[-1:].isascii() and phrase[-1:].isalnum() else ""
    pattern = start + r"\s+".join(map(re.escape, phrase.split())) + end
    form = phrases or tuple(filter(None, pieces))[:1] or (typed,)
    return Term(typed, (form,), pattern, required=True, prefix=not phrases)


def distinct(terms: list[Term]) -> tuple[Term, ...]:
    """Past `MAX_TERMS`, as with a pasted log, the rest adds little."""
    seen: dict[str, Term] = {}
    for term in terms:
        seen.setdefault(term.text.lower(), term)
    return tuple(seen.values())[:MAX_TERMS]
