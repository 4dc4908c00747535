"""What the index of entries holds beside their terms, so that a search finds them as it finds turns."""

from backstory.text.languages import index_words
from backstory.text.terms import terms
from backstory.text.writing import scripts, segmenting


def beside_terms(text: str) -> tuple[list[str], set[tuple[str, str]]]:
    """The text's other spellings and the pairs of characters of its runs without spaces; and its links.

    A link is another spelling of a word, with the term of that word.
    """
    spellings, runs = list(index_words.other_spellings(text)), index_words.unspaced_runs(text)
    found = [word for _, _, each in spellings for word in of_spelling(each)]
    found += [pair for run in runs for pair in segmenting.pairs(run)]
    found += [last for run in runs for last in segmenting.units(run)[-1:]]
    links = {(each, term) for start, end, each in spellings for term in terms(text[start:end])[-1:]}
    return list(dict.fromkeys(found)), links


def of_spelling(spelling: str) -> list[str]:
    """What the index holds for one of a word's other spellings."""
    return [spelling] if index_words.language_of(spelling) else terms(spelling)[-1:]


def sought(phrase: str) -> list[str]:
    """The words that the index holds for every entry with this phrase."""
    found = []
    for start, end, script in scripts.runs(phrase):
        found += (segmenting.pairs if script in scripts.UNSPACED else terms)(phrase[start:end])
    return found
