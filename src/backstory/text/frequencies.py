"""The tables of how common terms are in each language. Their files give the sources and the licence."""

import os
import zlib
from functools import cache, lru_cache

ENGLISH = "en"
BUCKETS = 2048
# Terms in ASCII have a file of their own, so that an English prompt reads no other.
ASCII_PATH = os.path.join(os.path.dirname(__file__), "frequencies.txt")
OTHER_PATH = os.path.join(os.path.dirname(__file__), "frequencies_beyond_ascii.txt")


def bucket(term: bytes) -> int:
    return zlib.crc32(term) % BUCKETS


@cache
def buckets(path: str) -> list[bytes]:
    """A hash table that is ready as it lies on disk: parsing it into a dict would take ten times as long."""
    with open(path, "rb") as file:
        return file.read().split(b"\n")[-BUCKETS:]


@lru_cache(20_000)
def frequencies(term: str) -> dict[str, float]:
    """The term's frequency on the Zipf scale, in each language that lists it."""
    key = term.encode()
    _, known, rest = buckets(ASCII_PATH if term.isascii() else OTHER_PATH)[bucket(key)].partition(
        b" %b=" % key
    )
    if not known:
        return {}
    listed = rest.split(None, 1)[0].decode()
    return {listed[i : i + 2]: int(listed[i + 2 : i + 4]) / 10 for i in range(0, len(listed), 4)}
