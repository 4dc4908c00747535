"""Words as the full-text indexes are given them, where SQLite's tokenizers would not do them justice.

The tokenizer of steps cuts words at combining marks and stems only English, but takes private-use characters for
letters. So marks are moved to that area, and the words that are made here begin with one of its characters. That also
keeps them apart from the words of rows that an earlier version indexed, which a query asks for as it was typed.
"""

import re
from collections.abc import Iterator

from backstory.text.camel_case import with_parts
from backstory.text.languages.guessing import languages
from backstory.text.writing import scripts, segmenting, stemming
from backstory.text.writing.folding import bare, spelt_out
from backstory.text.writing.rewriting import Replacement, Rewritten

STEM = "\ue000"
_IN_LANGUAGE = "\ue001"
_PRIVATE_PLANE = 0xF0000
_KEEPING_MARKS = scripts.Table(
    lambda char: chr(_PRIVATE_PLANE + ord(char)) if scripts.is_mark(char) else char
)


def indexed(text: str, *, is_prose: bool = True) -> str:
    """The folded text, and then what else finds it: the parts of names, and other spellings of words."""
    if scripts.is_plain(text) and not (is_prose and languages(text)):  # most texts of a first sync
        return with_parts(text)
    spelt = dict.fromkeys([each for _, _, each in other_spellings(text, stems=is_prose)])
    return " ".join([with_parts(folded(text)), *spelt, *map(token, last_characters(text))])


def folded(text: str) -> str:
    """The text with the words that are not ASCII as the index of steps holds them."""
    return text if scripts.is_plain(text) else Rewritten(text, replacements(text)).text


def token(word: str) -> str:
    """A folded word in a script other than Latin, as one token of the index of steps."""
    return word if scripts.script_of(word) in scripts.CJK else STEM + word.translate(_KEEPING_MARKS)


def readable(tokens: str) -> str:
    """The letters and marks that `token` made these tokens from."""
    plain = (chr(code - _PRIVATE_PLANE if code >= _PRIVATE_PLANE else code) for code in map(ord, tokens))
    return "".join(plain).replace(STEM, "")


def replacements(text: str) -> Iterator[Replacement]:
    """What stands in the index of steps for each word that is not ASCII."""
    for start, end, script in scripts.runs_beyond_ascii(text):
        if (word := text[start:end]).isascii():
            continue
        if script == scripts.LATIN:
            yield start, end, bare(word)
        else:
            found = stemming.by_script(word).split() if script == scripts.ALPHABET else segmenting.pairs(word)
            yield start, end, f" {' '.join(map(token, filter(None, found)))} "


def unspaced_runs(text: str) -> list[str]:
    if scripts.is_plain(text):
        return []
    return [
        text[start:end]
        for start, end, script in scripts.runs_beyond_ascii(text)
        if script in scripts.UNSPACED
    ]


def last_characters(text: str) -> list[str]:
    """The last character of each run in a script without spaces, which begins no pair."""
    return list(dict.fromkeys(last for run in unspaced_runs(text) for last in segmenting.units(run)[-1:]))


def other_spellings(text: str, *, stems: bool = True) -> Iterator[tuple[int, int, str]]:
    """Where words in Latin script are, with what else finds each: no umlauts, and stems in the text's language."""
    its = languages(text) if stems else ()
    if not (its or (not text.isascii() and re.search("[äöüÄÖÜ\u0308]", text))):
        return
    for start, end, script in scripts.words(text):
        if script == scripts.LATIN:
            for each in spellings(text[start:end], its):
                yield start, end, each


def spellings(word: str, languages: tuple[str, ...]) -> list[str]:
    """The word without umlauts if it has any, and a token for its stem in each of these languages.

    The token names the language, so that only a text in that language is found by it.
    """
    found = [] if word.isascii() else [spelt_out(word)]
    for language in languages:
        if stem := stemming.in_language(word, language):
            found.append(f"{_IN_LANGUAGE}{language}{stem}{_IN_LANGUAGE}")
    return [each for each in found if each]


def language_of(spelling: str) -> str:
    """The language that one of `spellings` is a stem in; empty for a word without its umlauts."""
    return spelling[1:3] if spelling.startswith(_IN_LANGUAGE) else ""
