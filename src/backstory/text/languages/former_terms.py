"""Terms as release 0.1.0 made them. Digests of them are in users' decisions, which must still hold."""

import re
import unicodedata
from collections.abc import Callable

from backstory.text.terms import CJK, latin_terms, terms, words
from backstory.text.writing import scripts


def former_terms(text: str) -> list[str]:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = re.sub(f"[{CJK}]+", _pairs, unicodedata.normalize("NFC", text))
    return latin_terms(re.findall(r"\w+", text))


def successors(text: str, is_wanted: Callable[[str], bool]) -> set[str]:
    """The present terms of the text's words that had a wanted term, and have it no more."""
    wanted = set(filter(is_wanted, set(former_terms(text)).difference(terms(text))))
    found = set()
    for word, its in words(text) if wanted else ():
        former = former_terms(word)
        # Without spaces, a former term could run on into the next word.
        runs_on = scripts.script_of(word) in scripts.UNSPACED
        if wanted.intersection(former) or (runs_on and any(a in b for a in former for b in wanted)):
            found.update(its)
    return found


def _pairs(run: re.Match[str]) -> str:
    chars = run[0]
    return " " + " ".join([chars[i : i + 2] for i in range(max(1, len(chars) - 1))]) + " "
