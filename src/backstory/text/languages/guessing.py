"""Guessing which language a text in Latin script is in, so that its words can be stemmed in that language."""

from functools import lru_cache

from backstory.text.frequencies import ENGLISH, frequencies
from backstory.text.terms import is_surely_english, terms
from backstory.text.writing.folding import lower
from backstory.text.writing.stemming import LATIN_LANGUAGES

LETTER = "+"  # begins a letter's key in the table of frequencies
_READ_CHARS = 240
# On the Zipf scale: a word votes for a language with what its frequency there exceeds this by.
_FLOOR = 3
# By this many votes a language must beat English. One letter that English lacks is enough.
_LEAD = _LETTER_VOTES = 1.5
# Close languages, such as Danish and Norwegian, are hard to tell apart in a sentence.
_NEARLY, _MOST = 0.75, 3
_PUNCTUATION = ".,;:!?¿¡()\"'«»„“”‘’*"


def languages(text: str) -> tuple[str, ...]:
    """The likeliest languages of a text, judged by its start. None for English, code and other scripts."""
    if is_surely_english(text):
        return ()
    words = text[:_READ_CHARS].split()
    if sum(map(_greatest_lead, words)) < _LEAD:
        return ()
    leads = dict.fromkeys(LATIN_LANGUAGES, 0.0)
    for word in set(words):
        for language, lead in zip(LATIN_LANGUAGES, _leads(word), strict=True):
            leads[language] += lead
    least = max(_LEAD, _NEARLY * max(leads.values()))
    return tuple(
        each for each in sorted(leads, key=lambda each: -leads[each])[:_MOST] if leads[each] >= least
    )


@lru_cache(20_000)
def _greatest_lead(word: str) -> float:
    return max(_leads(word))


@lru_cache(20_000)
def _leads(word: str) -> tuple[float, ...]:
    """For each language, the votes that a word gives it, less those for English."""
    word = lower(word.strip(_PUNCTUATION))
    if not word.isalpha() or len(found := terms(word)) != 1:
        return (0.0,) * len(LATIN_LANGUAGES)
    votes = {language: max(0.0, zipf - _FLOOR) for language, zipf in frequencies(found[0]).items()}
    english = votes.get(ENGLISH, 0)
    if not word.isascii():
        for letter in set(word):
            for language in frequencies(LETTER + letter):
                votes[language] = votes.get(language, 0) + _LETTER_VOTES
    # Other languages borrow English words, so one that a language lacks counts only half against it.
    return tuple(votes[each] - english if each in votes else -english / 2 for each in LATIN_LANGUAGES)
