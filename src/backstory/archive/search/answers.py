"""Choosing the passages that a page of search results shows.

The best matching steps are read, with the reply that closes the exchange of each. Their paragraphs are ranked
together, whatever their session, and the best fill the page's room.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from backstory.archive.search.excerpts import (
    Highlight,
    Highlighter,
    Span,
    narrowed,
    paragraphs,
    quoted,
    searched_text,
)
from backstory.archive.search.matching import Match, Matcher
from backstory.archive.search.ranking import PASSAGE_CHARS, Ranker
from backstory.model import Step
from backstory.store.archive import search
from backstory.store.archive.search import Exchange, Tokenizer
from backstory.store.archive.search_index import TAG_BITS
from backstory.store.database import Store

_PAGE_CHARS = 7600
_SESSION_CHARS = 220  # about what a session's heading takes, with its share of the glimpses
_LEAST_ROOM_CHARS = 3000
_LABEL_CHARS = 40
_GLIMPSE_CHARS = 120  # for a session that has none of the best passages
_ACTION_CHARS = 240
_MOST_EXCERPTS = 6  # of one session
_SEEDS = 24  # the matching steps that are read, besides each session's best

_WORTH = {"closing": 1.0, "user": 0.8, "remark": 0.8, "digest": 0.7, "narration": 0.3, "action": 0.3}
_NARRATION_CHARS = 200
_EXCHANGE_SHARE = 0.6  # of the score of a passage's exchange, which is added to its own
_OPENING_SHARE = 1.3  # a turn tends to begin with its point
_REPEAT_SHARE = 0.75
_LATER_SHARE = 0.9  # of the best passage's terms, weighted by their rarity


class Excerpt(NamedTuple):
    step: Step
    text: str
    spans: tuple[Span, ...]
    is_later: bool = False  # it is about the same as the page's best passage, and was said after it


class _Source(NamedTuple):
    """A step that may be quoted."""

    step: Step
    text: str
    marks: list[Highlight]
    exchange: Exchange
    kind: str  # a key of `_WORTH`


class _Candidate(NamedTuple):
    score: float
    source: _Source
    stretch: Span
    marks: list[Highlight]  # those within the stretch


def excerpts(
    store: Store, matcher: Matcher, matches: Sequence[Match], taken: int
) -> dict[int, list[Excerpt]]:
    """What to show of each session, by its number: the best exchange first, and each in the order it was said.

    `taken` is how many of the page's characters its entries take.
    """
    of_session = {match.session: match for match in matches}
    ranked: list[_Candidate] = []
    for source in _sources(store, matcher, _seeds(matcher.ranker, matches)):
        match, exchange = of_session[source.step.session], source.exchange
        around = matcher.ranker.stretch(match.hits, exchange.start, exchange.end)
        ranked += _candidates(matcher.ranker, source, around, match.score)
    ranked = _varied(ranked)
    later = _later(matcher.ranker, ranked)
    room = max(_PAGE_CHARS - taken - _SESSION_CHARS * len(matches), _LEAST_ROOM_CHARS)
    chosen = _chosen(ranked, later, room)
    return _grouped([*chosen, *_glimpses(ranked, chosen)], later)


def _seeds(ranker: Ranker, matches: Sequence[Match]) -> list[int]:
    """The postings of the page's best steps, and of each session's best."""
    scores: dict[int, float] = {}
    seeds = []
    for match in matches:
        own = ranker.quotable(match.hits)
        best = nlargest(_SEEDS, own, key=own.__getitem__)
        scores |= {n: own[n] * match.score for n in best}
        seeds += best[:1]
    return list(dict.fromkeys([*seeds, *nlargest(_SEEDS, scores, key=scores.__getitem__)]))


def _sources(store: Store, matcher: Matcher, seeds: Sequence[int]) -> Iterator[_Source]:
    """The steps behind these postings, and the replies that close their exchanges."""
    exchanges = search.exchanges_of(store, [each >> TAG_BITS for each in seeds])
    if matcher.has_words:
        exchanges |= {each.closing: each for each in exchanges.values() if each.closing}
    respelt = {each >> TAG_BITS for each in matcher.respelt}
    highlighter = Highlighter(Tokenizer(store), matcher.terms)
    for posting, step in search.steps_of(store, [each << TAG_BITS for each in exchanges]).items():
        if matcher.allows(step):
            number, text = posting >> TAG_BITS, searched_text(step)
            marks = highlighter.marks(text, stems=number in respelt)
            exchange = exchanges[number]
            yield _Source(step, text, marks, exchange, _kind(step, number == exchange.closing))


def _kind(step: Step, is_closing: bool) -> str:
    """Narration is a short lead-in to a tool call. It is told by its colon, so no language's words are needed."""
    if step.role != "assistant":
        return "user" if step.role == "user" else "action"
    if step.form in ("plan", "summary"):
        return "digest"
    if step.text.rstrip().endswith((":", "：")) and len(step.text) < _NARRATION_CHARS:
        return "narration"
    return "closing" if is_closing else "remark"


def _candidates(ranker: Ranker, source: _Source, around: float, weight: float) -> Iterator[_Candidate]:
    """A step's passages. `around` is the score of its exchange, and `weight` that of its session."""
    text, starts = source.text, [mark.start for mark in source.marks]
    is_action = source.kind == "action"
    for start, end in [(0, len(text))] if is_action else paragraphs(text, source.marks, PASSAGE_CHARS):
        marks = source.marks[bisect_left(starts, start) : bisect_left(starts, end)]
        if marks or ((source.kind == "closing" or not (start or source.marks)) and text[start:end].strip()):
            stretch = narrowed(text, marks, (start, end), _ACTION_CHARS if is_action else PASSAGE_CHARS)
            marks = [mark for mark in marks if stretch[0] <= mark.start and mark.end <= stretch[1]]
            own = ranker.passage(Counter(mark.term for mark in marks), stretch[1] - stretch[0])
            score = (own + _EXCHANGE_SHARE * around) * _WORTH[source.kind] * (1 if start else _OPENING_SHARE)
            yield _Candidate(score * weight, source, stretch, marks)


def _varied(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Best first, where a passage counts less for each better one of its step."""
    better: Counter[str] = Counter()
    scored = []
    for each in sorted(candidates, key=lambda each: (-each.score, -each.source.step.at)):
        scored.append(each._replace(score=each.score * _REPEAT_SHARE ** better[each.source.step.id]))
        better[each.source.step.id] += 1
    return sorted(scored, key=lambda each: -each.score)


def _later(ranker: Ranker, ranked: Sequence[_Candidate]) -> _Candidate | None:
    """The last passage that has nearly all the terms of the best one, if it is from a later exchange."""
    said = [each for each in ranked if each.marks and each.source.kind in ("closing", "user")]
    if not said:
        return None
    best = said[0]
    terms = {mark.term for mark in best.marks}
    needed = _LATER_SHARE * ranker.passage(dict.fromkeys(terms, 1))
    later = [
        each
        for each in said
        if each.source.step.at > best.source.step.at
        and each.source.exchange.start != best.source.exchange.start
        and ranker.passage({mark.term: 1 for mark in each.marks if mark.term in terms}) >= needed
    ]
    return max(later, key=lambda each: each.source.step.at, default=None)


def _chosen(ranked: Sequence[_Candidate], later: _Candidate | None, room: int) -> list[_Candidate]:
    """The best passages that fit the room."""
    chosen: dict[tuple[int, str], _Candidate] = {}  # by session and text, so that nothing is shown twice
    shown: defaultdict[int, set[str]] = defaultdict(set)
    for each in _with_replies([*ranked[:1], *([later] if later else []), *ranked[1:]]):
        step, text = each.source.step, each.source.text[slice(*each.stretch)]
        cost, steps = len(text) + _LABEL_CHARS, shown[step.session] | {step.id}
        if cost <= room and len(steps) <= _MOST_EXCERPTS and (step.session, text) not in chosen:
            chosen[step.session, text], shown[step.session] = each, steps
            room -= cost
    return list(chosen.values())


def _with_replies(ranked: Sequence[_Candidate]) -> Iterator[_Candidate]:
    """The passages, each of the user's followed by the best one of the reply to it."""
    replies = {each.source.exchange.start: each for each in reversed(ranked) if each.source.kind == "closing"}
    for each in ranked:
        yield each
        if each.source.kind == "user" and each.source.exchange.start in replies:
            yield replies[each.source.exchange.start]


def _glimpses(ranked: Sequence[_Candidate], chosen: Sequence[_Candidate]) -> Iterator[_Candidate]:
    """A short passage for each session whose match the chosen ones do not show."""
    shown = {each.source.step.session for each in chosen if each.marks}
    for each in ranked:
        if each.marks and each.source.step.session not in shown:
            shown.add(each.source.step.session)
            yield each._replace(stretch=narrowed(each.source.text, each.marks, each.stretch, _GLIMPSE_CHARS))


def _grouped(chosen: Sequence[_Candidate], later: _Candidate | None) -> dict[int, list[Excerpt]]:
    """One excerpt for each step, however many of its passages were chosen."""
    by_exchange: dict[int, dict[int, list[_Candidate]]] = {}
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
