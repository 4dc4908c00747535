"""An error's line without its paths, numbers and hashes, and whether two such lines tell of the same error."""

import re
from functools import lru_cache
from typing import NamedTuple


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Shells and programs put these around the same error in different ways.
_FRAMING = word_set("bash zsh sh dash eval line column error err fatal os e")
# An error of these words alone could have any cause.
_GENERIC = word_set(
    """a an the is are was be been to of in on at for from with by or and it this that you your has have
    no not such file files directory folder path does did do exist exists found find missing can cannot could
    t couldn unable read write open stat access enoent eacces errno permission denied command commands run
    fail failed failure failures errors exception exit exited code status returned non zero process task job
    build check checks test tests lint issue issues problem problems something went wrong occurred
    unknown unexpected invalid bad syntax syntaxerror parse near token end input argument arguments usage
    http request response internal server killed aborted terminated module package npm make ms s"""
)
# Failures that are part of the day's work, or that say nothing of the command: each has a cause of its own.
_ORDINARY = re.compile(
    r"""AssertionError | \bassert | \bexpect\( | \b[Ee]xpected\b.*\b(?:got|but|to\ (?:be|equal|have|contain))\b
      | ^\W*(?:FAIL|\(fail\)|not\ ok)
      | ^\S+_test\.go:\d+:\  | ^[✗✘●]\ | \bShould\ (?:not\ )?be\  | DID\ NOT\ RAISE | \bpanicked\ at
      | (?<![\w:.])(?<!port\ )\d+\ (?!failed:\ \S)(?:\w+\ )?(?:failed|failing)\b | \bfail\ \d+[ms]
      | \*\*\*\ \[ | ELIFECYCLE | could\ not\ compile | \bexit(?:ed)?\ (?:with\ )?(?:code|status)\ -?\d+\.?$
      | ^CONFLICT | could\ not\ apply | unmatched\ ["'] | nothing\ to\ commit
      | (?i: timed\ out | \btimeout\b | deadline\ exceeded | interrupted | tool\ call
           | (?:by|for)\ (?:the\ )?user(?!\ ["'`]) )  # unless it is an account, which has a name
    """,
    re.VERBOSE,
)
# pytest's summary names the test before the exception that it raised.
_TEST_NAME = re.compile(r"^(?:FAILED|ERROR) \S+ - (?=[\w.]+(?:Error|Exception|\.[A-Z]\w+)\b)")
# A program may put its name before the place in a script, as in `psql:report.sql:4: `, and leave it out otherwise.
_REPORTER = re.compile(r"^[\w-]+:(?=[^\s:]+:\d+: )")
# A port that refuses a connection, or is taken, tells which service is meant.
_ABOUT_A_PORT = re.compile(r"(?i)refused|in use|already allocated")
_PORT = re.compile(r"(?i)(?:\bport[ =]|(?:\d\.\d+\.\d+|\]|::1?|(?<![\w.-])[a-z][\w-]*):)(\d{2,5})\b")
_FIRST_EPHEMERAL_PORT = 32768
_PLACE = re.compile(r"([\w.-]+\.[a-z]{1,4})(?::\d+|\(\d+,\d+\))")
_PIECE = re.compile(r"""[^\s'"`‘’“”()\[\]{}<>,;:=]+""")
_URL = re.compile(r"\w+://\S+")
_FILE = re.compile(r"[\w.-]*\.[a-z]{1,4}")
_WORD = re.compile(r"-{0,2}\w[\w-]*")
_HASH = re.compile(r"(?=[a-f-]*\d)[0-9a-f-]{7,}|0x[0-9a-f]+")
_CODE = re.compile(r"[A-Z]{1,4}\d{3,5}")  # such as TS2307
_NUMBER = re.compile(r"\d+")
_UNIT_CHARS = 2


class Signature(NamedTuple):
    words: frozenset[str]
    names: frozenset[str]  # the last parts of the paths in it
    is_cut: bool
    ports: frozenset[int]

    @property
    def telling(self) -> frozenset[str]:
        return self.words - _GENERIC

    def has(self, argument: str) -> bool:
        """Whether the error names this word of a command."""
        last = without_numbers(argument.partition("=")[0].rstrip("/").rpartition("/")[2])
        return last in self.names or (last.lower() in self.words and last.lower() not in _GENERIC)


@lru_cache(2000)
def signature(line: str) -> Signature:
    words, names = set(), set()
    pieces = _PIECE.findall(_URL.sub(" ", _REPORTER.sub("", _TEST_NAME.sub("", line))))
    for piece in (each.rstrip(".!?") for each in pieces[: -1 if line.endswith("…") else None]):
        if piece.startswith("@") and piece.count("/") == 1:  # a package
            words.add(piece.lower())
        elif "/" in piece or "\\" in piece or _FILE.fullmatch(piece):
            names.add(without_numbers(re.split(r"[/\\]", piece.rstrip("/\\"))[-1]))
        else:
            words.update(map(_plain, _WORD.findall(piece)))
    return Signature(
        frozenset(words - _FRAMING - {""}), frozenset(names - _FRAMING - {"", "#"}), "…" in line, _ports(line)
    )


def _ports(line: str) -> frozenset[int]:
    named = map(int, _PORT.findall(line)) if _ABOUT_A_PORT.search(line) else ()
    return frozenset(port for port in named if port < _FIRST_EPHEMERAL_PORT)


def _name_other_ports(one: Signature, other: Signature) -> bool:
    return bool(one.ports and other.ports) and one.ports.isdisjoint(other.ports)


def _plain(word: str) -> str:
    if word.isalpha() or _CODE.fullmatch(word):
        return word.lower()
    plain = without_numbers(word.lower())
    return "" if "#" in plain and sum(map(str.isalpha, plain)) <= _UNIT_CHARS else plain


def without_numbers(text: str) -> str:
    return _NUMBER.sub("#", _HASH.sub("0", text))


def is_ordinary(line: str) -> bool:
    """Whether this is a failing test, a merge conflict, a timeout, an interruption or a bare verdict."""
    return bool(_ORDINARY.search(_TEST_NAME.sub("", line)))


def place_in(line: str) -> str | None:
    """The name of the source file in which a compiler or linter found this error."""
    return found[1] if (found := _PLACE.search(line)) else None


def are_same(one: Signature, other: Signature) -> bool:
    """Whether the words agree. Where they are generic, the files that they are about must agree too."""
    if _name_other_ports(one, other):
        return False
    agree = one.words == other.words or any(
        cut.is_cut and len(cut.telling) >= 3 and cut.words <= whole.words
        for cut, whole in ((one, other), (other, one))
    )
    return agree and bool(one.words) and (bool(one.telling) or one.names == other.names)


def are_alike(one: Signature, other: Signature) -> bool:
    """Whether two errors differ in one word, such as the name of a symbol or a branch."""
    return (
        bool(one.telling & other.telling)
        and not _name_other_ports(one, other)
        and len(one.words & other.words) >= 4
        and max(len(one.words - other.words), len(other.words - one.words)) == 1
    )


def is_quoted(error: Signature, text: Signature) -> bool:
    """Whether a pasted text holds an error, or is the greater part of one."""
    if _name_other_ports(error, text):
        return False
    if not error.telling:
        return (
            bool(error.names)
            and error.names <= text.names
            and bool(error.words)
            and error.words <= text.words
        )
    if error.words <= text.words:
        return len(error.words) > 1 or error.words == text.words
    return (
        bool(text.telling) and text.words <= error.words and len(text.words) >= max(3, len(error.words) / 2)
    )
