"""Find a value that is a secret by its own shape, somewhere in the sentence or command that holds a label."""

import re
from collections.abc import Iterator

from backstory.text.secrets import named_values
from backstory.text.secrets.lookalikes import is_generated, is_strong_password, is_uuid
from backstory.text.secrets.named_values import Candidate

_REACH = 80
_SYMBOL = re.compile(r"[!@#$%&*](?<=[A-Za-z\d].)")
_WORD_WITH_A_SYMBOL = re.compile(r"(?<![!#-&*+.-9?-Z^_a-z\\-])[A-Za-z\d]++[!@#$%&*][!#-&*+.-9?-Z^_a-z-]*+")
_NAMES_AN_ID = r"(?i)\b(?:ids?|address|hash|commit|sha|digest|fingerprint|checksum|public|name|file|in|at)\b"


def words_with_symbols(text: str, match: re.Match[str]) -> Iterator[Candidate]:
    """The words with a symbol in them, from a little before the match to a little after it on the same line."""
    start, limit = max(0, match.start() - _REACH), match.end() + _REACH
    if not _SYMBOL.search(text, start, limit + _REACH):  # much quicker, and there seldom is one
        return
    start = max(start, text.rfind("\n", start, match.start()))
    for word in _WORD_WITH_A_SYMBOL.finditer(text, start, limit + _REACH):
        if word.start() > limit or "\n" in text[match.end() : word.start()]:
            return
        yield Candidate(text, word.start(), word.start(), word.start() + len(word[0].rstrip(".?")), False)


def is_password(found: Candidate) -> bool:
    return is_strong_password(found.value) and found.after[:1] not in ("(", "[", "=")


def is_key(found: Candidate) -> bool:
    """Whether a generated value some words after a label such as "key" is that key, and no id or hash."""
    value, link = found.value, found.link
    if not is_generated(value) or is_uuid(value) or re.search(_NAMES_AN_ID, link):
        return False
    if named_values.names_an_id(found):
        return False
    # A hash is taken for a key only where the label leaves no doubt.
    return not re.fullmatch(r"[\da-fA-F]+", value) or bool(re.search("(?i)api", found.before[-8:] + link))
