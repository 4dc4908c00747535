"""Snowball's stemmers: one for each script, and those that need to know a text's language."""

import re
from functools import cache, lru_cache

from backstory.text.snowball import stemmer
from backstory.text.writing.folding import fold, lower
from backstory.text.writing.scripts import name_of

# A word must have the same term in every text, so each script has the stemmer of its largest language.
_BY_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
# The languages in Latin script that have both a stemmer and word frequencies to tell them by.
_BY_CODE = {
    "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "id": "indonesian", "it": "italian", "lt": "lithuanian", "nl": "dutch",
    "no": "norwegian", "pl": "polish", "pt": "portuguese", "ro": "romanian", "sr": "serbian", "sv": "swedish",
    "tr": "turkish",
}  # fmt: skip
LATIN_LANGUAGES = tuple(_BY_CODE)
# Shorter stems are shared by unrelated words.
_SHORTEST_STEM = 3
_LONGEST_WORD = 40
_ARTICLE = "ال"

_stemmer = cache(stemmer)


@lru_cache(20_000)
def by_script(word: str) -> str:
    """The folded stem of a word in a script other than Latin."""
    word = fold(word)
    language = word and _BY_SCRIPT.get(name_of(word))
    stemmed = _as_arabic_noun(word) if language == "arabic" else word
    stem = fold(_stemmer(language)(stemmed)) if language else word
    return stem if len(stem) > 1 else word


def _as_arabic_noun(word: str) -> str:
    """The word opening with its article, or a plural with one added. Snowball knows a noun only by that."""
    word = re.sub(f"^[وف](?={_ARTICLE})", "", word)
    has_article = _ARTICLE in word[:3] or word.startswith("لل")
    return _ARTICLE + word if word.endswith("ات") and len(word) > _SHORTEST_STEM and not has_article else word


@lru_cache(20_000)
def in_language(word: str, language: str) -> str | None:
    """The folded stem that a word in Latin script has in this language. An identifier or a number has none."""
    small = lower(word)
    is_prose = small.isalpha() and (word.islower() or word.istitle() or word.isupper())
    if not is_prose or len(word) > _LONGEST_WORD:
        return None
    stem = fold(_stemmer(_BY_CODE[language])(small))
    return stem if len(stem) >= _SHORTEST_STEM else None
