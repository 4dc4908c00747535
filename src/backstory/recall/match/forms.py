"""Finding entries' other forms of a prompt's words, in the languages that share the Latin script with English.

Terms have English stems, so `Dateien` and `Datei` differ. The vocabulary links them, for entries in such a language.
"""

from collections.abc import Mapping

from backstory.store.database import Store
from backstory.store.memory import vocabulary
from backstory.text.terms import terms

_MOST_WORDS = 40


def others(store: Store, spelling: Mapping[str, str], weights: Mapping[str, float]) -> dict[str, str]:
    """For each term that is another form of a word in the prompt, the prompt's term for that word."""
    languages = vocabulary.linked_languages(store)
    if not languages and all(map(str.isascii, spelling.values())):
        return {}
    from backstory.text.languages import index_words
    from backstory.text.writing import scripts

    latin = [
        term for term, word in spelling.items() if weights[term] and scripts.script_of(word) == scripts.LATIN
    ]
    keys: dict[str, str] = {}
    found: dict[str, str] = {}
    for term in sorted(latin, key=lambda term: -weights[term])[:_MOST_WORDS]:
        if terms(word := spelling[term]) == [term]:  # no identifier
            keys[word.lower()] = term  # it may be an entry's word without its umlauts
            for each in index_words.spellings(word, tuple(filter(None, languages))):
                keys[each] = term
                if not index_words.language_of(each):
                    found |= dict.fromkeys(terms(each), term)
    found |= {other: keys[key] for key, other in vocabulary.linked(store, keys)}
    return {other: term for other, term in found.items() if other not in spelling}
