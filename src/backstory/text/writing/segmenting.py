"""Dividing runs of the scripts that have no spaces between words, or in Korean none before a particle."""

import unicodedata
from functools import lru_cache
from itertools import groupby

from backstory.text.frequencies import frequencies
from backstory.text.writing import scripts
from backstory.text.writing.folding import bare

# NFKC takes these Thai and Lao letters apart, and ICU's dictionaries have them whole.
_WHOLE_LETTERS = "\u0e33\u0eb3\u0edc\u0edd"
# ICU cuts a loanword that it does not know into short ones that it does.
_KATAKANA_WORD, _SURE_KATAKANA_WORD = 3, 4
# Shorter words in hiragana are particles and endings.
_HIRAGANA_WORD = 3
_LONGEST_ENDING = 3
# On the Zipf scale. Only the commonest particles are cut from a word of one syllable.
_PARTICLE = 6.8
ENDING = "-"  # begins a Korean ending's key in the table of frequencies


def units(run: str) -> list[str]:
    """The run's folded characters, each with its marks."""
    if scripts.script_of(run) != scripts.SOUTHEAST_ASIAN:
        return list(bare(run))
    found = [""]
    for char in bare(run):
        if found[-1] and not scripts.is_mark(char):
            found.append("")
        found[-1] += char
    return found


def pairs(run: str) -> list[str]:
    """The run's overlapping pairs of characters, or its only one."""
    chars = units(run)
    return [*map(str.__add__, chars, chars[1:])] or chars


def divided(run: str, script: str) -> list[str]:
    """The folded words of a run in one script. For Chinese characters, overlapping pairs stand in for words."""
    if script == scripts.HAN:
        return pairs(run)
    if script == scripts.HANGUL:
        return [korean_stem(bare(run))]
    words = _by_dictionary(bare(run))
    if script == scripts.HIRAGANA:
        return [word for word in words if len(word) >= _HIRAGANA_WORD]
    return _loanwords(words) if script == scripts.KATAKANA else words


def sought(run: str) -> str:
    """What a query's run must be found as: folded, and in Korean without its particles."""
    run = bare(run)
    return korean_stem(run) if {scripts.script_of(char) for char in run} == {scripts.HANGUL} else run


def is_particle(run: str) -> bool:
    return bool(frequencies(ENDING + bare(run)))


def halves(word: str) -> list[str]:
    """The two known words that a Korean compound is made of, since a space between them is optional."""
    cuts = ([word[:place], word[place:]] for place in range(2, len(word) - 1))
    return next((cut for cut in cuts if all(map(frequencies, cut))), [])


def _by_dictionary(run: str) -> list[str]:
    if len(run) < _HIRAGANA_WORD:
        return [run]
    from icu4py.breakers import WordBreaker  # slow to load, and most texts do without it

    for letter in _WHOLE_LETTERS:
        run = run.replace(unicodedata.normalize("NFKC", letter), letter)
    return list(WordBreaker(run, "en"))


def _loanwords(pieces: list[str]) -> list[str]:
    """Katakana words, without the long-vowel sign that may or may not end them."""
    if min(map(len, pieces)) < _KATAKANA_WORD:
        groups = groupby(pieces, lambda piece: len(piece) >= _SURE_KATAKANA_WORD)
        pieces = [word for is_sure, group in groups for word in (group if is_sure else ["".join(group)])]
    words = (word.removesuffix("ー") if len(word) > _KATAKANA_WORD else word for word in pieces)
    return [word for word in words if len(word) > 1]


@lru_cache(20_000)
def korean_stem(word: str) -> str:
    """The word without particles and endings. An unknown word also loses what only looks like one, in every form."""
    while not frequencies(word):
        lengths = range(min(_LONGEST_ENDING, len(word) - 1), 0, -1)
        shorter = [word[:-length] for length in lengths if _may_cut(word[:-length], word[-length:])]
        if not shorter:
            break
        word = next(filter(frequencies, reversed(shorter)), shorter[0])
    return word


def _may_cut(stem: str, ending: str) -> bool:
    zipf = frequencies(ENDING + ending).get("ko", 0)
    return zipf > 0 if len(stem) > 1 else zipf >= _PARTICLE and bool(frequencies(stem))
