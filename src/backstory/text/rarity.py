"""How much a term says, judged by how common it is in general language and in talk about code.

The frequencies are adapted from wordfreq by Robyn Speer, under CC BY-SA 4.0; their file gives the full credit.
"""

import os
import zlib
from collections.abc import Iterable
from functools import cache, lru_cache

from backstory.text.terms import terms

PATH = os.path.join(os.path.dirname(__file__), "frequencies.txt")
BUCKETS = 2048
ENGLISH = "en"

# On the Zipf scale: `the` is 7.7, `file` 5, `deploy` 4.3, `webhook` below 2.6.
_EMPTY, _TELLING = 6.0, 2.6
# The lists of other languages are short, so a term that they lack is not as rare.
_UNLISTED = 3.6
_WORKADAY = 5.2
_GRAMMAR = 6.0

# Rare in newspapers, and in every other request to a coding agent.
_PROGRAMMING = """
    add api app argument array bug build call check class code codebase command comment commit component config
    configure create debug default define delete dev directory edit error example explain fail failure feature
    field file fix folder function generate handle handler helper implement import input install issue line
    list logic method module okay option output parameter pls plz print refactor remove rename replace repo
    repository return run script setup snippet src string test thanks tweak update value variable verify
    cpp cs css html js json jsx kt md py rb rs sh toml ts tsx txt yaml yml
    bit btw cant couldnt didnt doesnt dont gonna hey hmm idk isnt lets nah nope shouldnt thats theres wanna
    whats wont yeah yep aren couldn didn doesn don hasn haven isn ll re shouldn ve wasn wouldn
"""


def bucket(term: bytes) -> int:
    return zlib.crc32(term) % BUCKETS


@cache
def _buckets() -> list[bytes]:
    """A hash table that is ready as it lies on disk: parsing it into a dict would take ten times as long."""
    with open(PATH, "rb") as file:
        return file.read().split(b"\n")[-BUCKETS:]


@cache
def _workaday() -> frozenset[str]:
    return frozenset(terms(_PROGRAMMING))


@lru_cache(20_000)
def _frequencies(term: str) -> dict[str, float]:
    key = term.encode()
    _, known, rest = _buckets()[bucket(key)].partition(b" %b=" % key)
    listed = rest.split(None, 1)[0].decode() if known else ""
    return {listed[i : i + 2]: int(listed[i + 2 : i + 4]) / 10 for i in range(0, len(listed), 4)}


def is_word(term: str) -> bool:
    return bool(_frequencies(term)) or term in _workaday()


def language(text: Iterable[str]) -> str:
    """The language in which these terms are most at home."""
    votes = {ENGLISH: 1.0}
    for term in text:
        for name, zipf in _frequencies(term).items():
            votes[name] = votes.get(name, 0) + max(0, zipf - 4)
    return max(votes, key=votes.__getitem__)


@lru_cache(20_000)
def rarity(term: str, language: str = ENGLISH) -> float:
    """From 0, for `the`, to 1, for a name that general language lacks."""
    listed = _frequencies(term)
    zipf = max(listed.get(ENGLISH, 0), listed.get(language, 0))
    if not term.isascii():
        zipf = max(listed.values(), default=0) or _unlisted(term)
    elif term in _workaday():
        zipf = max(zipf, _WORKADAY)
    elif term.isdigit():
        zipf = 6.5 - len(term)  # a port or a status code says more than a count
    elif not zipf and language != ENGLISH:
        zipf = _UNLISTED
    return min(1, max(0, (_EMPTY - zipf) / (_EMPTY - _TELLING)))


def _unlisted(term: str) -> float:
    if len(term) > 2:
        return _UNLISTED
    # A pair of CJK characters that is no word straddles two, and says nothing when one of them is a particle.
    commonest = max(zipf for char in term for zipf in [0, *_frequencies(char).values()])
    return _EMPTY if commonest >= _GRAMMAR else 5.0
