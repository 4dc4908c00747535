"""What the index of entries holds beside their terms, so that a search finds them as it finds turns."""

from backstory.text.languages import index_words
from backstory.text.terms import terms
from backstory.text.writing import scripts, segmenting


def extra(text: str) -> list[str]:
    """The text's other spellings, and the pairs of characters of its runs without spaces."""
    found = [word for _, _, each in index_words.other_spellings(text) for word in of_spelling(each)]
    found += [pair for run in index_words.unspaced_runs(text) for pair in segmenting.pairs(run)]
    return list(dict.fromkeys(found + index_words.last_characters(text)))


def links(text: str) -> set[tuple[str, str]]:
    """Each other spelling of the text's words, with the term of the word."""
    spellings = index_words.other_spellings(text)
    return {(each, term) for start, end, each in spellings for term in terms(text[start:end])[-1:]}


def of_spelling(spelling: str) -> list[str]:
    """What the index holds for one of a word's other spellings."""
    return [spelling] if index_words.language_of(spelling) else terms(spelling)[-1:]


def sought(phrase: str) -> list[str]:
    """The words that the index holds for every entry with this phrase."""
    found = []
    for start, end, script in scripts.runs(phrase):
        found += (segmenting.pairs if script in scripts.UNSPACED else terms)(phrase[start:end])
    return found
