"""The evidence that an entry bears on a prompt, as named numbers for the calibration to weigh."""

from collections.abc import Sequence
from itertools import pairwise
from math import log, log1p, sqrt
from typing import NamedTuple

from backstory.recall.match.candidates import Shortlisted
from backstory.recall.match.query import PromptTerms, worth
from backstory.text.rarity import rarity

# A longer body has words in common with any prompt, so each counts for less.
_BODY_TERMS = 40
# Beyond these the calibration has seen no examples.
_FEWEST_ENTRIES, _MOST_ENTRIES = 30, 2000
# An identifier in common is one word in common, however many parts it has.
_PART = 0.1
# What a prompt has in common with many entries says less about each, so this share of what the third to
# fifth best get is taken off. Two entries on one subject do not lower each other's score.
_BACKGROUND = 0.4
# The least and the most that is put down to chance. Above it, many entries really are on the subject.
_CHANCE_MASS, _CHANCE_COSINE = (0, 0.8), (0.25, 0.48)


class Evidence(NamedTuple):
    number: int
    shared: dict[str, float]  # the terms that the prompt and the entry have in common, with their weights
    features: dict[str, float]


def weigh(query: PromptTerms, found: Sequence[Shortlisted]) -> list[Evidence]:
    telling = {term: query.weights[term] / (1 + 0.2 * log(n.in_reach)) for term, n in query.spread.items()}
    shared = [_shared(query, telling, each.lines) for each in found]
    masses = [log1p(sum(each.values())) for each in shared]
    usual_mass = _background(masses, *_CHANCE_MASS)
    usual_cosine = _background([each.cosines[0] for each in found if each.cosines], *_CHANCE_COSINE)
    size = log(min(max(query.entries, _FEWEST_ENTRIES), _MOST_ENTRIES) / _FEWEST_ENTRIES)
    passages = [(set(each), sum(query.weights[term] for term in set(each)) + 0.3) for each in query.terms]
    pairs = {pair for each in query.terms for pair in pairwise(filter(query.weights.get, each))}
    evidence = []
    for (number, lines, cosines), common, mass in zip(found, shared, masses, strict=True):
        cues = lines[2:]
        features = {
            "shared_words": mass - usual_mass,
            "shared_words_with_cues": mass * bool(cues),
            "shared_words_by_store_size": mass * size,
            "shared_phrase": float(len(common) > 1 and _has_phrase(lines, common, pairs)),
            "prompt_covered": max(
                sum([query.weights[term] for term in common if term in each]) / total
                for each, total in passages
            ),
            "cue_covered": max([_covered(cue, common) for cue in cues], default=0),
            "has_cues": float(bool(cues)),
            "store_size": size,
            "store_size_with_cues": size * bool(cues),
            "long_prompt": len(query.ends) - 1,
        }
        # The model knows English. To it, any two texts in another script are alike.
        if cosines and all(map(str.isascii, common)):
            gist, _, *to_cues = cosines
            features |= {"cosine": gist - usual_cosine, "cosine_to_best_cue": max(to_cues, default=0)}
        evidence.append(Evidence(number, common, features))
    return evidence


def _shared(query: PromptTerms, telling: dict[str, float], lines: list[list[str]]) -> dict[str, float]:
    first, body, *cues = lines
    in_body = min(1, sqrt(_BODY_TERMS / (len(body) or 1)))
    shared = {term: telling[term] * in_body for term in body if term in telling}
    shared |= {term: telling[term] for line in (first, *cues) for term in line if term in telling}
    for part in {
        part for whole in shared.keys() & query.parts for part in query.parts[whole]
    } & shared.keys():
        shared[part] *= _PART
    return shared


def _background(values: list[float], least: float, most: float) -> float:
    return _BACKGROUND * min(most, sum(sorted([*values, *[least] * 5], reverse=True)[2:5]) / 3)


def _has_phrase(lines: list[list[str]], shared: dict[str, float], pairs: set[tuple[str, str]]) -> bool:
    """Whether two shared terms follow each other in both texts, with nothing but grammar between them."""
    possible = {pair for pair in pairs if pair[0] in shared and pair[1] in shared}
    return bool(possible) and any(possible.intersection(pairwise(filter(rarity, line))) for line in lines)


def _covered(cue: list[str], shared: dict[str, float]) -> float:
    common = [term for term in cue if term in shared]
    return sum(map(worth, common)) / (sum(map(worth, cue)) + 0.3) if common else 0
