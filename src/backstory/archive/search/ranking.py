"""Scoring sessions from postings: BM25 over the whole session, its best few turns together, and its best turn."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import repeat
from math import log
from operator import rshift
from typing import NamedTuple

from backstory.store.archive.search import MANY_USES, Size, Totals
from backstory.store.archive.search_index import SESSION_SHIFT, TAG_BITS, TAG_MASK, kind_of, length_of

# For each term, its postings in order, perhaps repeated.
Hits = Sequence[Sequence[int]]

_WEIGHTS = {"user": 3.0, "title": 3.0, "assistant": 1.0, "action": 0.6}
_K1, _B = 1.6, 0.75
_TURN_B = 0.6
_SESSION_K1 = 5.0  # a whole session that is about a word uses it many times
# Many a word of a question is rare in a store only because it was used in passing. So rarity is flattened,
# and a word counts more if general language lacks it, and if the sessions that have it keep using it.
_RARITY_POWER, _RECURRENCE_POWER = 0.75, 0.15
_SHARES = (1.0, 1.0, 1.0)  # of the session, the window and the turn
_WINDOW_TURNS = 3
_WINDOWS_TRIED = 6
_SUBAGENT_SHARE = 0.85  # its findings are also in its parent, which the user can resume
_MAX_SEEDS = 10_000

_WEIGHT = [_WEIGHTS[kind_of(tag)] for tag in range(TAG_MASK + 1)]

PASSAGE_CHARS = 900
_QUOTED_WEIGHTS = {"user": 2.0, "title": 0.0, "assistant": 1.0, "action": 0.2}
_QUOTED_B = 0.3
_QUOTED_WEIGHT = [_QUOTED_WEIGHTS[kind_of(tag)] for tag in range(TAG_MASK + 1)]


def _quoted_length(chars: float) -> float:
    return 1 - _QUOTED_B + _QUOTED_B * chars / PASSAGE_CHARS


_QUOTED_LENGTH = [_quoted_length(length_of(tag)) for tag in range(TAG_MASK + 1)]


class Strength(NamedTuple):
    session: float
    window: float
    turn: float


def within(postings: Sequence[int], session: int) -> Sequence[int]:
    first = bisect_left(postings, session << SESSION_SHIFT)
    return postings[first : bisect_left(postings, session + 1 << SESSION_SHIFT, first)]


def _by_session(postings: Sequence[int]) -> dict[int, int]:
    return Counter(map(rshift, postings, repeat(SESSION_SHIFT)))


def _rarity(found: float, among: float) -> float:
    return log(1 + (max(among - found, 0) + 0.5) / (found + 0.5))


def _saturated(count: float, length: float = 1) -> float:
    return count * (_K1 + 1) / (count + _K1 * length)


class Ranker:
    def __init__(self, postings: Hits, totals: Totals, unusual: Sequence[float]) -> None:
        """`unusual` is how far each term is from everyday language, from 0 to 1."""
        self._postings = postings
        # For each term, how often each session has it.
        self.counts = list(map(_by_session, postings))
        self.said = {term for term, found in enumerate(postings) if found}
        self._rarities = [
            _rarity(len(each if len(each) > MANY_USES else set(each)), totals.steps) for each in postings
        ]
        topical = [
            (1 + rare) * (len(uses) / len(sessions) if uses else 1) ** _RECURRENCE_POWER
            for rare, uses, sessions in zip(unusual, postings, self.counts, strict=True)
        ]
        self._in_steps = [
            rarity**_RARITY_POWER * share for rarity, share in zip(self._rarities, topical, strict=True)
        ]
        self._in_sessions = [
            _rarity(len(each), totals.sessions) * share
            for each, share in zip(self.counts, topical, strict=True)
        ]
        self._session_chars = max(1, totals.chars) / max(1, totals.sessions)
        step_chars = max(1, totals.chars) / max(1, totals.steps)
        self._step_lengths = [
            1 - _TURN_B + _TURN_B * length_of(tag) / step_chars for tag in range(TAG_MASK + 1)
        ]
        # What one use of a term is worth, in each kind and length of step.
        self._step_worth = list(map(_saturated, _WEIGHT, self._step_lengths))

    def _length(self, size: Size) -> float:
        return _SESSION_K1 / _K1 * (1 - _B + _B * size.chars / self._session_chars)

    def shortlist(self, candidates: Collection[int], sizes: Mapping[int, Size]) -> list[int]:
        """All candidates in a rough order, which is cheap enough for thousands of them."""
        sessions = sorted(candidates, reverse=True)
        lengths, whole = [_K1 * self._length(sizes[each]) for each in sessions], [0.0] * len(sessions)
        for rarity, counts in zip(self._in_sessions, self.counts, strict=True):
            uses = map(counts.get, sessions, repeat(0))
            whole = [
                score + rarity * n / (n + length)
                for score, n, length in zip(whole, uses, lengths, strict=True)
            ]
        turn = self._best_turns()
        by_whole, by_turn = max(whole, default=0) or 1, max(turn.values(), default=0) or 1
        rough = {
            n: score / by_whole + 2 * turn.get(n, 0) / by_turn
            for n, score in zip(sessions, whole, strict=True)
        }
        return sorted(sessions, key=rough.__getitem__, reverse=True)

    def _best_turns(self) -> dict[int, float]:
        """Each session's best step among those with the rarer terms."""
        scores: dict[int, float] = {}
        for rarity, found in sorted(
            zip(self._in_steps, self._postings, strict=True), key=lambda each: -each[0]
        ):
            shared = scores.keys() & found if scores else ()
            summed = {posting: scores[posting] + rarity for posting in shared}
            if len(scores) + len(found) <= _MAX_SEEDS or not scores:
                scores.update(dict.fromkeys(found[-_MAX_SEEDS:], rarity))
            scores.update(summed)
        best: dict[int, float] = {}
        worth = self._step_worth
        for posting, score in scores.items():
            if (weighted := score * worth[posting & TAG_MASK]) > best.get(
                session := posting >> SESSION_SHIFT, 0
            ):
                best[session] = weighted
        return best

    def steps(self, hits: Hits) -> dict[int, float]:
        """The score of each step that has a term."""
        return self._scores(hits, _WEIGHT, self._step_lengths)

    def quotable(self, hits: Hits) -> dict[int, float]:
        """The score of each step as a thing to quote, for which its length counts little against it."""
        scores = self._scores(hits, _QUOTED_WEIGHT, _QUOTED_LENGTH)
        return {posting: score for posting, score in scores.items() if score}

    def _scores(self, hits: Hits, weights: Sequence[float], lengths: Sequence[float]) -> dict[int, float]:
        scores: dict[int, float] = {}
        for rarity, found in zip(self._in_steps, hits, strict=True):
            for posting, count in Counter(found).items():
                weight = count * weights[tag := posting & TAG_MASK]
                score = rarity * weight * (_K1 + 1) / (weight + _K1 * lengths[tag])
                scores[posting] = scores.get(posting, 0) + score
        return scores

    def passage(self, counts: Mapping[int, int], chars: int = PASSAGE_CHARS) -> float:
        """The score of a passage that has each term so often."""
        length = _quoted_length(chars)
        return sum(self._in_steps[term] * _saturated(count, length) for term, count in counts.items())

    def weight(self, terms: Iterable[int]) -> float:
        """The score of a passage that has each of these terms once."""
        return sum(self._in_steps[term] for term in terms)

    def coverage(self, hits: Hits, posting: int) -> float:
        """The share of the terms that a step has, weighted by their rarity."""
        has = (rarity for rarity, found in zip(self._rarities, hits, strict=True) if posting in found)
        return sum(has) / sum(self._rarities)

    def telling(self, hits: Hits, limit: int) -> list[int]:
        """The steps to show: the best, then those with terms not shown yet."""
        scores = {each: score for each, score in self.steps(hits).items() if kind_of(each) != "title"}
        chosen = nlargest(1, scores, key=scores.__getitem__)
        for found in sorted(hits, key=len):
            if not any(each in found for each in chosen):
                chosen += nlargest(1, [each for each in found if each in scores], key=scores.__getitem__)
        return list(dict.fromkeys([*chosen, *nlargest(limit, scores, key=scores.__getitem__)]))[:limit]

    def evidence(self, hits: Hits, size: Size) -> Strength:
        """`hits` are one session's, and not all empty."""
        length = self._length(size)
        whole = sum(
            rarity * _saturated(sum([_WEIGHT[each & TAG_MASK] for each in found]), length)
            for rarity, found in zip(self._in_sessions, hits, strict=True)
        )
        scores = self.steps(hits)
        best = nlargest(_WINDOWS_TRIED, scores, key=scores.__getitem__)
        # Actions lie between turns, so a window spans as many steps as its turns do on average here.
        reach = max(1, round(_WINDOW_TURNS // 2 * size.steps / max(1, size.turns)))
        middles = [each >> TAG_BITS for each in best]
        return Strength(
            whole, max(self.stretch(hits, n - reach, n + reach + 1) for n in middles), scores[best[0]]
        )

    def stretch(self, hits: Hits, start: int, stop: int) -> float:
        """The score of the steps with these numbers, taken together."""
        first, end = start << TAG_BITS, stop << TAG_BITS
        score = 0.0
        for rarity, found in zip(self._in_steps, hits, strict=True):
            if near := found[bisect_left(found, first) : bisect_left(found, end)]:
                score += rarity * _saturated(sum([self._step_worth[each & TAG_MASK] for each in near]))
        return score


def fused(evidence: Mapping[int, Strength], sizes: Mapping[int, Size]) -> dict[int, float]:
    """Scores from 0 to 1, where 1 is the best on all three counts."""
    best = [max(column) or 1 for column in zip(*evidence.values(), strict=True)]
    return {
        session: sum(share * value / most for share, value, most in zip(_SHARES, each, best, strict=True))
        / sum(_SHARES)
        * (_SUBAGENT_SHARE if sizes[session].is_subagent else 1)
        for session, each in evidence.items()
    }


def turn_hits(hits: Hits) -> tuple[int, int]:
    """How many of the user's turns have a term, and how many of the agent's."""
    kinds = Counter(map(kind_of, set().union(*hits)))
    return kinds["user"], kinds["assistant"]


def density(hits: Hits, size: Size) -> float:
    user, assistant = turn_hits(hits)
    return (3 * user + assistant) / max(1, size.turns)
