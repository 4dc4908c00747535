"""Rebuild the two tables of word frequencies in text/, as is needed after a change to `terms`.

uv run --with wordfreq==3.1.1 --with pythainlp==5.4.1 scripts/build_word_frequencies.py
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from pythainlp.corpus import tnc
from wordfreq import get_frequency_dict

from backstory.text import frequencies
from backstory.text.languages.guessing import ENDING_LETTERS, LAST_LETTERS, LETTER, LONG_WORD
from backstory.text.rarity import SCRIPT
from backstory.text.terms import terms
from backstory.text.writing import scripts
from backstory.text.writing.segmenting import ENDING, korean_stem
from backstory.text.writing.stemming import LATIN_LANGUAGES

NOTICE = """\
# How common terms are in general language, on the Zipf scale times ten. A line is a hash bucket: see frequencies.py.
# Adapted (stemmed, summed, rounded and cut short) from the data of wordfreq 3.1.1 by Robyn Speer,
# https://doi.org/10.5281/zenodo.7199437. Unlike the rest of Backstory, this file is under the licence of that
# data: Creative Commons Attribution-ShareAlike 4.0, https://creativecommons.org/licenses/by-sa/4.0/.
# wordfreq draws on Google Books Ngrams (http://books.google.com/ngrams), the Leeds Internet Corpus, Wikipedia,
# ParaCrawl, OpenSubtitles (http://www.opensubtitles.org/) through OPUS, Twitter, and the freely available
# SUBTLEX word lists by Marc Brysbaert et al. (http://crr.ugent.be/programs-data/subtitle-frequencies).
# Thai is from the PyThaiNLP project's counts of the Thai National Corpus, under CC0 1.0."""

# The rarest terms that are kept. English goes deepest, because it also tells a real word from a misspelt one.
# The Korean list also tells a word from one with a particle.
LOWEST = {"en": 2.6, "zh": 3.9, "ja": 4.5, "ko": 3.7} | dict.fromkeys(
    [*LATIN_LANGUAGES, "ar", "bg", "bn", "el", "fa", "he", "hi", "ru", "ta", "th", "uk", "ur", "vi"], 4.6
)
WORDFREQ_NAMES = {"no": "nb", "sr": "sh"}
# wordfreq counts Korean by morphemes, and the commonest of those are its particles and endings.
COMMON_ENDING = {1: 6.2, 2: 5.7, 3: 5.7}  # by length
COMMON_LETTER = 6.0
COMMON_LAST_LETTERS = 5.3
COMMON_SCRIPT = 8.5

Table = dict[str, str]


def shares_of_words(language: str) -> Mapping[str, float]:
    if language != "th":
        return get_frequency_dict(
            WORDFREQ_NAMES.get(language, language), "large" if language in ("en", "zh") else "small"
        )
    counts = dict(tnc.word_freqs())
    total = sum(counts.values())
    return {word: count / total for word, count in counts.items()}


def zipf(share: float) -> float:
    return math.log10(share) + 9


def enter(table: Table, language: str, shares: Mapping[str, float], lowest: float) -> None:
    for key, share in shares.items():
        if zipf(share) >= lowest:
            table[key] += f"{language}{round(zipf(share) * 10)}"


def enter_language(table: Table, language: str) -> None:
    of_terms: Counter[str] = Counter()
    of_letters: Counter[str] = Counter()
    of_scripts: Counter[str] = Counter()
    of_endings: Counter[str] = Counter()
    for word, share in shares_of_words(language).items():
        if word and not any(map(str.isdigit, word)):  # wordfreq folds numbers together
            of_terms.update(dict.fromkeys(terms(word), share))
            if len(word) >= LONG_WORD and word.isalpha():
                of_endings[LAST_LETTERS + word[-ENDING_LETTERS:]] += share
            if not word.isascii():
                of_scripts[SCRIPT + scripts.name_of(word)] += share
                of_letters.update({LETTER + each: share for each in word if not each.isascii()})
    enter(table, language, of_terms, LOWEST[language])
    enter(table, language, of_scripts, COMMON_SCRIPT)
    if language in LATIN_LANGUAGES:
        enter(table, language, of_letters, COMMON_LETTER)
    if language in (*LATIN_LANGUAGES, frequencies.ENGLISH):
        enter(table, language, of_endings, COMMON_LAST_LETTERS)


def write(table: Table) -> None:
    for path, is_ascii in [(frequencies.ASCII_PATH, True), (frequencies.OTHER_PATH, False)]:
        buckets = [""] * frequencies.BUCKETS
        for key in sorted(table):
            if key.isascii() == is_ascii:
                buckets[frequencies.bucket(key.encode())] += f" {key}={table[key]}"
        Path(path).write_bytes("\n".join([NOTICE, *buckets]).encode())
    for cached in (frequencies.buckets, frequencies.frequencies, korean_stem):
        cached.cache_clear()


def main() -> None:
    table: Table = defaultdict(str)
    korean = {word: share for word, share in shares_of_words("ko").items() if not word.isascii()}
    for length, lowest in COMMON_ENDING.items():
        enter(
            table,
            "ko",
            {ENDING + word: share for word, share in korean.items() if len(word) == length},
            lowest,
        )
    # Korean terms depend on the table: on its endings, and on the words that are not to be cut.
    whole = defaultdict(str, table)
    enter(whole, "ko", korean, LOWEST["ko"])
    write(whole)
    for language in LOWEST:
        enter_language(table, language)
    write(table)


if __name__ == "__main__":
    main()
