"""How much a term says, judged by how common it is in general language and in talk about code."""

from collections.abc import Collection
from functools import cache, lru_cache

from backstory.text.frequencies import ENGLISH, frequencies
from backstory.text.terms import terms

# On the Zipf scale: `the` is 7.7, `file` 5, `deploy` 4.3, `webhook` below 2.6.
_EMPTY, _TELLING = 6.0, 2.6
# The lists of other languages are short, so a term that they lack is not as rare.
_UNLISTED = 3.6
_WORKADAY = 5.2
_ORDINARY = 5.0
_GRAMMAR = 6.0
_SHORT_WORD, _ZIPF_PER_LETTER = 3, 0.5
SCRIPT = "@"  # begins the key, in the table of frequencies, of a script that it has words of

# Rare in newspapers, and in every other request to a coding agent.
_PROGRAMMING = """
    add api app argument array bug build call check class code codebase command comment commit component config
    configure create debug default define delete dev directory edit error example explain fail failure feature
    field file fix folder function generate handle handler helper implement import input install issue line
    list logic method module okay option output parameter pls plz print refactor remove rename replace repo
    repository return run script setup snippet src string test thanks tweak update value variable verify
    cpp cs css html js json jsx kt md py rb rs sh toml ts tsx txt yaml yml
    bit btw cant couldnt didnt doesnt dont gonna hey hmm idk isnt lets nah nope shouldnt thats theres wanna
    whats wont yeah yep aren couldn didn doesn don hasn haven isn ll re shouldn ve wasn wouldn
"""


@cache
def _workaday() -> frozenset[str]:
    return frozenset(terms(_PROGRAMMING))


def is_word(term: str) -> bool:
    return bool(frequencies(term)) or term in _workaday()


def language(text: Collection[str]) -> str:
    """The language in which these terms are most at home."""
    if sum(map(_english_lead, text)) > -0.9:  # English starts one vote ahead
        return ENGLISH
    votes = {ENGLISH: 1.0}
    for term in text:
        for name, vote in _votes(term):
            votes[name] = votes.get(name, 0) + vote
    return max(votes, key=votes.__getitem__)


@lru_cache(20_000)
def _votes(term: str) -> list[tuple[str, float]]:
    return [(name, max(0, zipf - 4)) for name, zipf in frequencies(term).items()]


@lru_cache(20_000)
def _english_lead(term: str) -> float:
    """The least by which a term puts English ahead of any other language."""
    votes = dict(_votes(term))
    return votes.pop(ENGLISH, 0) - max(votes.values(), default=0)


@lru_cache(20_000)
def rarity(term: str, language: str = ENGLISH) -> float:
    """From 0, for `the`, to 1, for a name that general language lacks."""
    listed = frequencies(term)
    zipf = max(listed.get(ENGLISH, 0), listed.get(language, 0))
    if not term.isascii():
        zipf = max(listed.values(), default=0) or _unlisted(term)
    elif term in _workaday():
        zipf = max(zipf, _WORKADAY)
    elif term.isdigit():
        zipf = 6.5 - len(term)  # a port or a status code says more than a count
    elif not zipf and language != ENGLISH:
        zipf = _UNLISTED
    return min(1, max(0, (_EMPTY - zipf) / (_EMPTY - _TELLING)))


def _unlisted(term: str) -> float:
    from backstory.text.writing import scripts

    script = scripts.script_of(term)
    if script == scripts.HAN:
        # A pair of Chinese characters that is no word straddles two, and says nothing when one is a particle.
        commonest = max(frequencies(char).get("zh", 0) for char in term)
        return _EMPTY if commonest >= _GRAMMAR else _ORDINARY
    if script == scripts.HIRAGANA or len(term) == 1:
        return _WORKADAY
    if script == scripts.LATIN or script in scripts.CJK or frequencies(SCRIPT + scripts.name_of(term)):
        return _UNLISTED
    # With no list for the script, length is all there is to go by: the commonest words are the shortest.
    return max(_UNLISTED, _EMPTY - _ZIPF_PER_LETTER * (len(term) - _SHORT_WORD))
