"""How commits and pull requests are written, and the search terms that find each of their spellings."""

import re
from typing import NamedTuple

from backstory.text.query import Term

SHORT_HASH = 7

_HASH = r"(?i)(?:\S+/commits?/)?([0-9a-f]{4,64})"
_CALLED = r"\b(?:pr|mr|(?:pull|merge)[ -]request)[ -]?"
_PULL_REQUEST = (
    r"(?i)(?<![^\s(<\[`])(?:https?://)?[\w.:-]+/([\w./-]+?)(?:/-)?/(?:pulls?|merge_requests)/(\d{1,9})\b\S*"
    rf"|(?:{_CALLED}[#!]?|\bpull/|(?<![^\s(`])#)(\d{{1,9}})(?![\w-]|\.\w)"
)


class PullRequest(NamedTuple):
    number: str
    repository: str = ""  # `owner/name` in lower case, if it was given
    written: str = ""


def hash_in(word: str) -> str | None:
    """The hash that a word or a commit's URL may be, in lower case."""
    found = (
        re.fullmatch(_HASH, word) if "/commit" in word or not word.lower().strip("0123456789abcdef") else None
    )
    return found[1].lower() if found else None


def hash_term(name: str) -> Term:
    """Finds a hash where it is written longer, or shorter down to git's usual seven digits."""
    head = name[:SHORT_HASH]
    # The index holds stems, so a hash there may have lost what looks like an English ending.
    start = head[: max(len(head.rstrip("bdef")), len(head) - 3, 3)]
    spellings = [f"{name}[0-9a-f]*", *(name[:length] for length in range(SHORT_HASH, len(name)))]
    pattern = rf"(?<![^\W_])(?:{'|'.join(spellings)})(?![^\W_])"
    return Term(name, ((start,),), pattern, prefix=True, is_exact=True)


def pull_requests(text: str) -> list[PullRequest]:
    """Those that a text names, as `#7`, as `PR 7` or by URL."""
    if not any(map(str.isdigit, text)):
        return []
    return [
        PullRequest(found[2] or found[3], (found[1] or "").lower(), found[0])
        for found in re.finditer(_PULL_REQUEST, text)
    ]


def number_pattern(number: str) -> str:
    before = rf"#|{_CALLED}!?|\b(?:pulls?|merge_requests|issues)/|\b(?:gh pr|glab mr) [a-z]+ "
    return rf"(?:{before}){number}(?![0-9a-z])"


def pull_request_term(named: PullRequest) -> Term:
    forms = ((named.number,),)
    if not named.repository:
        return Term(f"#{named.number}", forms, number_pattern(named.number))
    pattern = rf"{re.escape(named.repository)}(?:#|(?:/-)?/(?:pulls?|merge_requests)/){named.number}(?!\d)"
    return Term(f"{named.repository}#{named.number}", forms, pattern, is_exact=True)
