"""Choosing the passages that a page of search results shows.

They are ranked together, whatever their session, and the best fill the page's room.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from backstory.archive.search.excerpts import Span, narrowed, quoted
from backstory.archive.search.passages import Candidate, close_terms
from backstory.archive.search.ranking import Ranker
from backstory.model import Step

_PAGE_CHARS = 7600
_SESSION_CHARS = 220  # about what a session's heading takes, with its share of the glimpses
_LEAST_ROOM_CHARS = 3000
_LABEL_CHARS = 40
_GLIMPSE_CHARS = 120  # for a session that has none of the best passages
_MOST_EXCERPTS = 8  # of one session
_REPEAT_SHARE = 0.75
# What a later passage must have of the weight of the best one's terms, and of the query's.
_LATER_SHARE, _LATER_QUERY_SHARE = 0.8, 0.5


class Excerpt(NamedTuple):
    step: Step
    text: str
    spans: tuple[Span, ...]
    is_later: bool = False  # it is about the same as the page's best passage, and was said after it


def excerpts(
    ranker: Ranker, candidates: Sequence[Candidate], sessions: int, taken: int
) -> dict[int, list[Excerpt]]:
    """What to show of each session, by its number: the best exchange first, and each in the order it was said.

    The page lists so many `sessions`, and its entries have `taken` so many of its characters.
    """
    ranked = _varied(candidates)
    later = _later(ranker, ranked)
    room = max(_PAGE_CHARS - taken - _SESSION_CHARS * sessions, _LEAST_ROOM_CHARS)
    chosen = _chosen(ranked, later, room)
    return _grouped([*chosen, *_glimpses(ranked, chosen)], later)


def _varied(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Best first, where a passage counts less for each better one of its step."""
    better: Counter[str] = Counter()
    scored = []
    for each in sorted(candidates, key=lambda each: (-each.score, -each.source.step.at)):
        scored.append(each._replace(score=each.score * _REPEAT_SHARE ** better[each.source.step.id]))
        better[each.source.step.id] += 1
    return sorted(scored, key=lambda each: -each.score)


def _later(ranker: Ranker, ranked: Sequence[Candidate]) -> Candidate | None:
    """The last passage that is about the same as the best one, if it is from a later exchange.

    Terms that lie scattered over a paragraph, or that are a small part of the query, do not tell what it is about.
    """
    said = [each for each in ranked if each.marks and each.source.kind in ("closing", "user")]
    if not said:
        return None
    best, terms = said[0], close_terms(said[0].marks)
    subject = max({mark.term for mark in best.marks}, key=lambda term: ranker.weight([term]))
    needed = max(
        _LATER_SHARE * ranker.weight(terms),
        _LATER_QUERY_SHARE * ranker.weight(ranker.said),
    )
    later = [
        each
        for each in said
        if each.source.step.at > best.source.step.at
        and each.source.exchange.start != best.source.exchange.start
        and subject in (close := close_terms(each.marks))
        and ranker.weight(close) >= needed
    ]
    return max(later, key=lambda each: each.source.step.at, default=None)


def _chosen(ranked: Sequence[Candidate], later: Candidate | None, room: int) -> list[Candidate]:
    """The best passages that fit the room."""
    chosen: dict[tuple[int, str], Candidate] = {}  # by session and text, so that nothing is shown twice
    shown: defaultdict[int, set[str]] = defaultdict(set)
    for each in _with_replies([*ranked[:1], *([later] if later else []), *ranked[1:]]):
        step, text = each.source.step, each.source.text[slice(*each.stretch)]
        cost, steps = len(text) + _LABEL_CHARS, shown[step.session] | {step.id}
        if cost <= room and len(steps) <= _MOST_EXCERPTS and (step.session, text) not in chosen:
            chosen[step.session, text], shown[step.session] = each, steps
            room -= cost
    return list(chosen.values())


def _with_replies(ranked: Sequence[Candidate]) -> Iterator[Candidate]:
    """The passages, each of the user's followed by the best one of the reply to it."""
    replies = {each.source.exchange.start: each for each in reversed(ranked) if each.source.kind == "closing"}
    for each in ranked:
        yield each
        if each.source.kind == "user" and each.source.exchange.start in replies:
            yield replies[each.source.exchange.start]


def _glimpses(ranked: Sequence[Candidate], chosen: Sequence[Candidate]) -> Iterator[Candidate]:
    """A short passage for each session whose match the chosen ones do not show."""
    shown = {each.source.step.session for each in chosen if each.marks}
    for each in ranked:
        if each.marks and each.source.step.session not in shown:
            shown.add(each.source.step.session)
            yield each._replace(stretch=narrowed(each.source.text, each.marks, each.stretch, _GLIMPSE_CHARS))


def _grouped(chosen: Sequence[Candidate], later: Candidate | None) -> dict[int, list[Excerpt]]:
    """One excerpt for each step, however many of its passages were chosen."""
    by_exchange: dict[int, dict[int, list[Candidate]]] = {}
    for each in chosen:
        steps = by_exchange.setdefault(each.source.exchange.start, {})
        steps.setdefault(each.source.step.position, []).append(each)
    found: dict[int, list[Excerpt]] = {}
    for steps in by_exchange.values():
        for _, passages in sorted(steps.items()):
            source = passages[0].source
            shown = quoted(source.text, source.marks, [each.stretch for each in passages])
            is_later = later is not None and later.source is source
            found.setdefault(source.step.session, []).append(Excerpt(source.step, *shown, is_later))
    return found
