"""Reading the best matching steps of some sessions, and scoring their paragraphs.

A step is read with the reply that closes its exchange, so a matching question brings its answer.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from backstory.archive.search.excerpts import (
    Highlight,
    Highlighter,
    Span,
    densest,
    narrowed,
    paragraphs,
    searched_text,
)
from backstory.archive.search.matching import Match, Matcher
from backstory.archive.search.ranking import PASSAGE_CHARS, Ranker
from backstory.model import Step
from backstory.store.archive import search
from backstory.store.archive.search import Exchange, Tokenizer
from backstory.store.archive.search_index import TAG_BITS, length_of
from backstory.store.database import Store

_ACTION_CHARS = 240
# So many matching steps are read besides each session's best, as far as they have so many characters in all.
_SEEDS, _SEED_CHARS = 24, 40_000

_WORTH = {"closing": 1.0, "remark": 0.85, "user": 0.7, "digest": 0.7, "narration": 0.3, "action": 0.3}
# The agent's short turns mostly say what it is about to do, or that it is done.
_SHORT_CHARS, _SHORT_SHARE = 250, 0.6
_OPENING_SHARE = 1.5  # a turn tends to begin with its point
# To a passage's own score are added these shares of its exchange's, its step's, and that of its closest terms.
_EXCHANGE_SHARE, _STEP_SHARE, _CLOSE_SHARE = 1.2, 0.4, 1.0
_CLOSE_CHARS = 150


class Source(NamedTuple):
    """A step that may be quoted."""

    step: Step
    text: str
    marks: list[Highlight]
    exchange: Exchange
    kind: str  # a key of `_WORTH`


class Candidate(NamedTuple):
    """A passage that may be shown."""

    score: float
    source: Source
    stretch: Span
    marks: list[Highlight]  # those within the stretch


def read(store: Store, matcher: Matcher, matches: Sequence[Match]) -> list[Candidate]:
    """The passages of these sessions' best steps, in no order."""
    of_session = {match.session: match for match in matches}
    found: list[Candidate] = []
    for source in _without_commit_commands(list(_sources(store, matcher, _seeds(matcher.ranker, matches)))):
        match, exchange = of_session[source.step.session], source.exchange
        around = matcher.ranker.stretch(match.hits, exchange.start, exchange.end)
        found += _candidates(matcher.ranker, source, around, match.score)
    return found


def _seeds(ranker: Ranker, matches: Sequence[Match]) -> list[int]:
    """The postings of the best steps of all, and of each session's best."""
    scores: dict[int, float] = {}
    seeds = []
    for match in matches:
        own = ranker.quotable(match.hits)
        best = nlargest(_SEEDS, own, key=own.__getitem__)
        scores |= {n: own[n] * match.score for n in best}
        seeds += best[:1]
    room: float = _SEED_CHARS
    for each in nlargest(_SEEDS, scores, key=scores.__getitem__):
        if each not in seeds and length_of(each) <= room:
            seeds.append(each)
            room -= length_of(each)
    return seeds


def _sources(store: Store, matcher: Matcher, seeds: Sequence[int]) -> Iterator[Source]:
    """The steps behind these postings, and the replies that close their exchanges."""
    exchanges = search.exchanges_of(store, [each >> TAG_BITS for each in seeds], _SHORT_CHARS)
    if matcher.has_words:
        exchanges |= {each.closing: each for each in exchanges.values() if each.closing}
    respelt = {each >> TAG_BITS for each in matcher.respelt}
    highlighter = Highlighter(Tokenizer(store), matcher.terms)
    for posting, step in search.steps_of(store, [each << TAG_BITS for each in exchanges]).items():
        if matcher.allows(step):
            number, text = posting >> TAG_BITS, searched_text(step)
            marks = highlighter.marks(text, stems=number in respelt)
            exchange = exchanges[number]
            yield Source(step, text, marks, exchange, _kind(step, number == exchange.closing))


def _without_commit_commands(sources: Sequence[Source]) -> Iterator[Source]:
    """Leaves out a command if the commit that it made has the same terms."""
    commits = [each for each in sources if each.step.form == "commit"]
    for source in sources:
        is_command = source.kind == "action" and not source.step.form
        if not (is_command and any(_is_told_by(commit, source) for commit in commits)):
            yield source


def _is_told_by(commit: Source, command: Source) -> bool:
    return (
        commit.exchange.start == command.exchange.start
        and commit.step.text.partition(" ")[2] in command.text
        and {mark.term for mark in command.marks} <= {mark.term for mark in commit.marks}
    )


def _kind(step: Step, is_closing: bool) -> str:
    """Narration is a short lead-in to a tool call. It is told by its colon, so no language's words are needed."""
    if step.role != "assistant":
        return "user" if step.role == "user" else "action"
    if step.form in ("plan", "summary"):
        return "digest"
    if step.text.rstrip().endswith((":", "：")) and len(step.text) < _SHORT_CHARS:
        return "narration"
    return "closing" if is_closing else "remark"


def _candidates(ranker: Ranker, source: Source, around: float, weight: float) -> Iterator[Candidate]:
    """A step's passages. `around` is the score of its exchange, and `weight` that of its session."""
    text, starts = source.text, [mark.start for mark in source.marks]
    is_action = source.kind == "action"
    is_short = source.kind in ("closing", "remark") and len(text) < _SHORT_CHARS
    worth = weight * _WORTH[source.kind] * (_SHORT_SHARE if is_short else 1)
    shared = _EXCHANGE_SHARE * around + _STEP_SHARE * _score(ranker, source.marks, len(text))
    for start, end in [(0, len(text))] if is_action else paragraphs(text, source.marks, PASSAGE_CHARS):
        marks = source.marks[bisect_left(starts, start) : bisect_left(starts, end)]
        if marks or ((source.kind == "closing" or not (start or source.marks)) and text[start:end].strip()):
            stretch = narrowed(text, marks, (start, end), _ACTION_CHARS if is_action else PASSAGE_CHARS)
            marks = _within(marks, stretch)
            own = _score(ranker, marks, stretch[1] - stretch[0]) + _CLOSE_SHARE * ranker.weight(
                close_terms(marks)
            )
            yield Candidate((own + shared) * worth * (1 if start else _OPENING_SHARE), source, stretch, marks)


def _score(ranker: Ranker, marks: Sequence[Highlight], chars: int) -> float:
    return ranker.passage(Counter(mark.term for mark in marks), chars)


def close_terms(marks: Sequence[Highlight]) -> set[int]:
    """The most terms that stand together, as in one sentence."""
    return {mark.term for mark in _within(marks, densest(marks, _CLOSE_CHARS))} if marks else set()


def _within(marks: Sequence[Highlight], stretch: Span) -> list[Highlight]:
    return [mark for mark in marks if stretch[0] <= mark.start and mark.end <= stretch[1]]
