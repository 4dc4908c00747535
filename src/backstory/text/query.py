"""Reading a search query. Whatever is typed is a valid query, and none of it is index syntax."""

import re
import unicodedata
from typing import NamedTuple

from backstory.errors import InvalidInputError
from backstory.text.clean import printable
from backstory.text.query_words import CJK_RUN, camel_parts, has_cjk, pairs

MAX_QUERY_CHARS = 10_000
MAX_TERMS = 64

_PIECE = re.compile(r'["“”]([^"“”]*)["“”]|([^\s"“”]+)')
_WORD = re.compile(r"[^\W_]+")
# What joins the words of one identifier, path or version. Other marks, such as a comma, part two terms.
_COMPOUND = re.compile(r"#?[^\W_]+(?:(?:[-_./\\:@'’]+|[\u0300-\u036f])[^\W_]+)*(?:\+\+|#)?")
_CLITIC = re.compile(r"['’](?:s|re|ve|ll|d|m)$")
_REFERS_BACK = re.compile(r"\blast time\b", re.IGNORECASE)
_ASKING = frozenset("how what when where which who whom whose why did does".split())  # noqa: SIM905
_FUNCTION_WORDS = _ASKING | frozenset(
    """a about across after again all also am among an and any are as at be because been before being between both
    but by can could do doing during each for from had has have having he her here him his i if in into is it its
    just many may me might more most much must my of on or other our shall she should since so some such than that
    the their them then there these they this those through to too us very was we were while will with would you
    your""".split()  # noqa: SIM905
)
_SENTENCE_WORDS = 7
_SENTENCE_CJK_CHARS = 8


class Term(NamedTuple):
    """One thing to look for. A text has it if it has any of the `forms`, and also matches `pattern`."""

    text: str
    forms: tuple[tuple[str, ...], ...]  # each is all of some phrases; a phrase's words are adjacent
    pattern: str | None = None  # for what the index does not keep: word endings and punctuation
    required: bool = False  # even of a partial match
    prefix: bool = False  # its last word may go on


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
    telling = _terms(_REFERS_BACK.sub(" ", bare)) if is_sentence else loose
    telling = [term for term in telling if term.text.lower() not in _FUNCTION_WORDS]
    terms = quoted + (telling if telling or quoted else loose)
    return Query(distinct(terms), is_sentence)


def loosened(query: Query) -> tuple[Term, ...]:
    """The terms of a partial match: `#240` is any 240, and a run of CJK is each of its pairs."""
    terms: list[Term] = []
    for term in query.terms:
        if term.required:
            terms.append(term)
        elif has_cjk(term.text):
            terms += map(_cjk, pairs(term.text))
        else:
            terms.append(term if query.is_sentence else term._replace(pattern=None))
    return distinct(terms)


def word(text: str) -> Term:
    words = _WORD.findall(text)
    parts = _WORD.findall(camel_parts(text))
    # wait_agent, waitAgent and waitagent are one name, but 1.0.21 is not 1021.
    joined = ["".join(words)] if all(each.isalpha() for each in words) else []
    narrow = unicodedata.normalize("NFKC", " ".join(words))  # a CJK keyboard types wide letters
    forms = dict.fromkeys([" ".join(words), " ".join(parts), *joined, narrow])
    marked = text.startswith("#") or text.endswith(("+", "#"))
    pattern = rf"(?<![^\W_]){re.escape(text)}" if text[0] != "#" else re.escape(text) + "(?![0-9a-z])"
    return Term(text, tuple((form,) for form in forms), pattern if marked else None)


def parts(hyphenated: str) -> list[Term]:
    found = (each for each in hyphenated.split("-") if each.isalpha() and len(each) > 2)
    return [word(each) for each in found if each.lower() not in _FUNCTION_WORDS]


def file_term(path: str) -> Term:
    """Finds the actions that may name a file, by the last part of its path."""
    name = _quoted(path.rstrip("/").rpartition("/")[2])
    if not _WORD.search(name.text):
        raise InvalidInputError(f"{path!r} does not name a file or folder.")
    return name._replace(text=path, pattern=None)


def _is_sentence(bare: str) -> bool:
    words = bare.lower().split()
    if has_cjk(bare) and max(map(len, re.findall(CJK_RUN, bare))) >= _SENTENCE_CJK_CHARS:
        return True
    if len(words) > 2 and (words[0] in _ASKING or words[-1].endswith(("?", "？"))):
        return True
    return len(words) >= _SENTENCE_WORDS and sum(each in _FUNCTION_WORDS for each in words) > 1


def _terms(bare: str) -> list[Term]:
    terms: list[Term] = []
    for index, piece in enumerate(_by_script(bare)):
        found = [] if index % 2 else [_CLITIC.sub("", each) for each in _COMPOUND.findall(piece)]
        terms += [_cjk(piece)] if index % 2 else map(word, found)
    return terms


def _by_script(text: str) -> list[str]:
    """Every second piece is a run of CJK."""
    return re.split(f"({CJK_RUN})", text) if has_cjk(text) else [text]


def _cjk(run: str) -> Term:
    return Term(run, ((" ".join(pairs(run)),),), prefix=len(run) == 1)


def _quoted(phrase: str) -> Term:
    phrase = " ".join(phrase.split())
    pieces = [
        " ".join(pairs(piece) if index % 2 else _WORD.findall(piece))
        for index, piece in enumerate(_by_script(phrase))
    ]
    # A lone CJK character is indexed only within pairs, so the pattern alone looks for it.
    phrases = tuple(each for each in pieces if each and not (len(each) == 1 and has_cjk(each)))
    start = "(?<![0-9a-z])" if phrase[:1].isascii() and phrase[:1].isalnum() else ""
    end = "(?![0-9a-z])" if phrase[-1:].isascii() and phrase[-1:].isalnum() else ""
    pattern = start + r"\s+".join(map(re.escape, phrase.split())) + end
    form = phrases or tuple(filter(None, pieces))[:1]
    return Term(phrase, (form,), pattern, required=True, prefix=not phrases)


def distinct(terms: list[Term]) -> tuple[Term, ...]:
    """Past `MAX_TERMS`, as with a pasted log, the rest adds little."""
    seen: dict[str, Term] = {}
    for term in terms:
        seen.setdefault(term.text.lower(), term)
    return tuple(seen.values())[:MAX_TERMS]
