"""Snowball's stemmers: the compiled ones or, on a Python that has no wheel of them, the same in pure Python."""

from collections.abc import Callable

try:
    from Stemmer import Stemmer
except ImportError:
    Stemmer = None


def stemmer(language: str) -> Callable[[str], str]:
    """The function from a lower-case word to its stem, for a language's name in English."""
    if Stemmer:
        stem: Callable[[str], str] = Stemmer(language, 0).stemWord
        return stem
    import snowballstemmer

    # One for each word, since it keeps the word as its state, and threads share this function.
    return lambda word: snowballstemmer.stemmer(language).stemWord(word)
