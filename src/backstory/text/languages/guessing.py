"""Guessing which language a text in Latin script is in, so that its words can be stemmed in that language."""

from functools import lru_cache

from backstory.text.frequencies import ENGLISH, frequencies
from backstory.text.terms import is_surely_english, latin_terms, terms
from backstory.text.writing.folding import lower
from backstory.text.writing.stemming import LATIN_LANGUAGES

# What the keys of letters and of the endings of long words begin with, in the table of frequencies.
LETTER, LAST_LETTERS = "+", "…"
LONG_WORD, ENDING_LETTERS = 7, 4
_READ_CHARS = 240
# On the Zipf scale: a word votes for a language with what its frequency there exceeds this by.
_FLOOR, _ENDING_FLOOR = 3, 5
# By this many votes a language must beat English. One letter that English lacks is enough.
_LEAD = _LETTER_VOTES = 1.5
_SURE = 5
# Close languages, such as Danish and Norwegian, are hard to tell apart in a sentence.
_NEARLY, _MOST = 0.75, 3
_PUNCTUATION = ".,;:!?¿¡()\"'«»„“”‘’*"


def languages(text: str) -> tuple[str, ...]:
    """The likeliest languages of a text, judged by its start. None for English, code and other scripts."""
    if is_surely_english(text):
        return ()
    words = text[:_READ_CHARS].split()
    if _is_english_so_far(words):
        return ()
    leads = dict.fromkeys(LATIN_LANGUAGES, 0.0)
    for votes in filter(None, map(_votes, set(words))):
        english = votes.get(ENGLISH, 0)
        for language in leads:
            # Other languages borrow English words, so one that a language lacks counts only half against it.
            leads[language] += votes[language] - english if language in votes else -english / 2
    least = max(_LEAD, _NEARLY * max(leads.values()))
    return tuple(
        each for each in sorted(leads, key=lambda each: -leads[each])[:_MOST] if leads[each] >= least
    )


def _is_english_so_far(words: list[str]) -> bool:
    """Whether no language can lead, or English soon leads them all by far. It spares English texts the count."""
    lead = 0.0
    for word in words:
        if (lead := lead + _greatest_lead(word)) <= -_SURE:
            break
    return lead < _LEAD


@lru_cache(20_000)
def _greatest_lead(word: str) -> float:
    if not (votes := _votes(word)):
        return 0.0
    english = votes.get(ENGLISH, 0)
    others = [each - english for language, each in votes.items() if language != ENGLISH]
    return max([-english / 2, *others])


@lru_cache(20_000)
def _votes(word: str) -> dict[str, float]:
    """A word's votes for each language: by its frequency or else its ending's, and by letters that English lacks."""
    word = lower(word.strip(_PUNCTUATION))
    if not word.isalpha() or len(found := latin_terms([word]) if word.isascii() else terms(word)) != 1:
        return {}
    votes = {language: max(0.0, zipf - _FLOOR) for language, zipf in frequencies(found[0]).items()}
    if not votes and len(word) >= LONG_WORD:
        listed = frequencies(LAST_LETTERS + word[-ENDING_LETTERS:])
        votes = {language: zipf - _ENDING_FLOOR for language, zipf in listed.items()}
    for letter in () if word.isascii() else set(word):
        for language in frequencies(LETTER + letter):
            votes[language] = votes.get(language, 0) + _LETTER_VOTES
    return votes
