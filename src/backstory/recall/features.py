"""The evidence that an entry bears on a prompt, as named numbers for the calibration to weigh."""

from collections.abc import Sequence
from itertools import pairwise
from math import log, log1p, sqrt
from typing import NamedTuple

from backstory.recall.candidates import Found
from backstory.recall.query import Query
from backstory.text.rarity import rarity

# A longer body has words in common with any prompt, so each counts for less.
_BODY_TERMS = 40
# Beyond this the calibration has seen no examples.
_MOST_ENTRIES = 2000


class Evidence(NamedTuple):
    number: int
    shared: dict[str, float]  # the terms that the prompt and the entry have in common, with their weights
    features: dict[str, float]


def weigh(query: Query, found: Sequence[Found]) -> list[Evidence]:
    telling = {
        term: query.weights[term] / (1 + 0.3 * log(spread.in_reach))
        for term, spread in query.spread.items()
        if query.weights[term]
    }
    evidence = [_words(query, telling, each) for each in found]
    for each, (_, _, features) in zip(found, evidence, strict=True):
        if each.cosines:
            gist, text, *cues = each.cosines
            features |= {"gist": gist, "text": text, "nearest_cue": max(cues, default=0)}
    for name in ("mass", "gist"):
        values = sorted((each.features.get(name, 0) for each in evidence), reverse=True)
        best, second = [*values, 0, 0][:2]
        for _, _, features in evidence:
            if name in features:
                rival = second if features[name] == best else best
                features[f"{name}_margin"] = features[name] - max(rival, 0.25)
    return evidence


def _words(query: Query, telling: dict[str, float], found: Found) -> Evidence:
    first, body, *cues = lines = [line.split() for line in found.lines]
    in_first, in_cues = set(first), {term for cue in cues for term in cue}
    in_body = min(1, sqrt(_BODY_TERMS / (len(body) or 1)))
    shared = {term: telling[term] * in_body for term in telling.keys() & body}
    shared |= {term: telling[term] for term in telling.keys() & (in_first | in_cues)}
    best, second, third = [*sorted(shared.values(), reverse=True), 0, 0, 0][:3]
    pairs = {pair for passage in query.terms for pair in pairwise(t for t in passage if query.weights[t])}
    together = pairs.intersection(pair for line in lines for pair in pairwise(t for t in line if rarity(t)))
    features = {
        "best_term": best,
        "second_term": second,
        "third_term": third,
        "mass": log1p(sum(shared.values())),
        "first_line": log1p(sum(shared[term] for term in in_first & shared.keys())),
        "in_cues": log1p(sum(shared[term] for term in in_cues & shared.keys())),
        "phrases": log1p(len(together)),
        "prompt_covered": max(_covered(set(each), shared, query.weights) for each in query.terms),
        "line_covered": _covered(in_first, shared, None),
        "cue_covered": max((_covered(set(cue), shared, None) for cue in cues), default=0),
        "prompt_size": log1p(sum(query.weights.values())),
        "store_size": log(min(max(query.entries, 30), _MOST_ENTRIES) / 30),
        "has_cues": float(bool(cues)),
    }
    return Evidence(found.number, shared, features)


def _covered(text: set[str], shared: dict[str, float], weights: dict[str, float] | None) -> float:
    weight = weights.__getitem__ if weights else rarity
    common = text & shared.keys()
    return sum(map(weight, common)) / (sum(map(weight, text)) + 0.3) if common else 0
