"""Telling which request brought up a session's real work, by the words that its commits and files are named with."""

import re
from collections.abc import Sequence

from backstory.text.phrasing import goal, request, substance
from backstory.text.phrasing.goal import Turn
from backstory.text.rarity import rarity
from backstory.text.terms import terms

_READ_CHARS = 400
_LEAST, _LEAST_NEW = 1.2, 0.75  # in rare words
_CLEAR = 2.0


def is_vague(words: str) -> bool:
    """Whether a request leaves its subject to a link, a picture or a paste, as "fix this" does."""
    rest, pointers = re.subn(r"\w+://\S*|\[[^][]*\]", "", words)
    return request.is_output(words) or (pointers > 0 and substance.weight(rest) < _CLEAR)


def planned(turns: Sequence[Turn], opening: tuple[Turn, str]) -> tuple[Turn, str] | None:
    """The plan that the opening request led to, with its title, unless another subject came between."""
    for turn in turns:
        if turn.position > opening[0].position and (words := _stated(turn)):
            return (turn, words) if turn.form == "plan" else None
    return None


def brought_up(turns: Sequence[Turn], opening: tuple[Turn, str], names: str) -> tuple[Turn, str] | None:
    """The request or plan that shares far more words with the work's `names` than the opening does.

    One of them must be new to the talk. So the fixes that follow from a review stay the review's.
    """
    unused = wanted = {term for term in terms(names) if rarity(term) >= 0.3 and not term.isdigit()}
    if _worth(wanted) <= _LEAST:
        return None
    best, most = None, max(_LEAST, 2 * _said(opening[0].text, wanted))
    for turn in turns:
        is_candidate = turn.position > opening[0].position and _worth(unused) >= _LEAST_NEW
        words = _stated(turn) if is_candidate else None
        if words and _said(words, unused) >= _LEAST_NEW and (said := _said(words, wanted)) > most:
            best, most = (turn, words), said
        text = turn.text.lower()
        unused = {term for term in unused if _root(term) not in text}
    return best


def _stated(turn: goal.Said) -> str | None:
    words = goal.stated_by(turn)
    return words if words and not request.is_output(words) else None


def _said(text: str, wanted: set[str]) -> float:
    return _worth(wanted.intersection(terms(text[:_READ_CHARS])))


def _worth(found: set[str]) -> float:
    return sum(sorted(map(rarity, found)))


def _root(term: str) -> str:
    """The letters that a stem has in common with its words: "retri" stands for "retry"."""
    return term.removesuffix("i")
