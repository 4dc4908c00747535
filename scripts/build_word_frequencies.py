"""Rebuild text/frequencies.txt, as is needed after a change to `terms`.

uv run --with wordfreq==3.1.1 scripts/build_word_frequencies.py
"""

import math
from collections import Counter
from pathlib import Path

from wordfreq import get_frequency_dict

from backstory.text import rarity
from backstory.text.terms import terms

NOTICE = """\
# How common terms are in general language, on the Zipf scale times ten. A line is a hash bucket: see rarity.py.
# Adapted (stemmed, summed, rounded and cut short) from the data of wordfreq 3.1.1 by Robyn Speer,
# https://doi.org/10.5281/zenodo.7199437. Unlike the rest of Backstory, this file is under the licence of that
# data: Creative Commons Attribution-ShareAlike 4.0, https://creativecommons.org/licenses/by-sa/4.0/.
# wordfreq draws on Google Books Ngrams (http://books.google.com/ngrams), the Leeds Internet Corpus, Wikipedia,
# ParaCrawl, OpenSubtitles (http://www.opensubtitles.org/) through OPUS, Twitter, and the freely available
# SUBTLEX word lists by Marc Brysbaert et al. (http://crr.ugent.be/programs-data/subtitle-frequencies)."""

# The rarest terms that are kept. English goes deepest, because it also tells a real word from a misspelt one.
LOWEST = {"en": 2.6, "zh": 3.9, "ja": 4.5, "ko": 4.5} | dict.fromkeys(
    ["de", "es", "fr", "it", "nl", "pl", "pt", "ru", "tr", "uk", "vi"], 4.6
)


def main() -> None:
    found: dict[str, str] = {}
    for language, lowest in LOWEST.items():
        shares: Counter[str] = Counter()
        for word, share in get_frequency_dict(language).items():
            if not any(map(str.isdigit, word)):  # wordfreq folds numbers together
                shares.update(dict.fromkeys(terms(word), share))
        for term, share in shares.items():
            if (zipf := math.log10(share) + 9) >= lowest:
                found[term] = found.get(term, "") + f"{language}{round(zipf * 10)}"
    buckets = [""] * rarity.BUCKETS
    for term in sorted(found):
        buckets[rarity.bucket(term.encode())] += f" {term}={found[term]}"
    Path(rarity.PATH).write_bytes("\n".join([NOTICE, *buckets]).encode())


if __name__ == "__main__":
    main()
