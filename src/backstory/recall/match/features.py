"""The evidence that an entry bears on a prompt, as named numbers for the calibration to weigh."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from math import log, log1p, sqrt
from typing import TYPE_CHECKING, NamedTuple

from backstory.recall.match.candidates import Shortlisted
from backstory.recall.match.query import PromptTerms, worth
from backstory.text.rarity import language, rarity
from backstory.text.subjects import is_subject

if TYPE_CHECKING:
    from backstory.text.embedding import EmbeddingModel

# A longer body has words in common with any prompt, so each counts for less.
_BODY_TERMS = 40
_OPENING_TERMS = 12
# Beyond these the calibration has seen no examples.
_FEWEST_ENTRIES, _MOST_ENTRIES = 30, 2000
_SHORT_TERMS, _LONG_TERMS = 20, 100
# Among so few entries there are no runners-up to show what a prompt shares by chance.
_TINY_STORE, _SMALL_STORE = 3, 10
# What a prompt has in common with many entries says less about each, so this share of what the third to
# fifth best get is taken off. Two entries on one subject do not lower each other's score.
_BACKGROUND = 0.4
# The least and the most that is put down to chance. Above it, many entries really are on the subject.
_CHANCE_MASS = 0, 0.8
# In a cue even the commonest words count a little, since a cue is how the user puts it.
_IN_A_CUE, _GRAMMAR_IN_A_CUE = 0.35, 0.1


class Evidence(NamedTuple):
    number: int
    shared: dict[str, float]  # the terms that the prompt and the entry have in common, with their weights
    features: dict[str, float]


def weigh(query: PromptTerms, found: Sequence[Shortlisted], model: "EmbeddingModel | None") -> list[Evidence]:
    telling = {term: query.weights[term] / (1 + 0.2 * log(n.in_reach)) for term, n in query.spread.items()}
    shared = [_shared(telling, each.lines) for each in found]
    masses = [log1p(sum(each.values())) for each in shared]
    usual_mass = _BACKGROUND * _runners_up(masses, *_CHANCE_MASS)
    by_meaning = _by_meaning(query, found, shared, model) if model else {}
    size = log(min(max(query.entries, _FEWEST_ENTRIES), _MOST_ENTRIES) / _FEWEST_ENTRIES)
    tiny = min(1, max(0, (_SMALL_STORE - query.entries) / (_SMALL_STORE - _TINY_STORE)))
    passages = [(set(each), sum(query.weights[term] for term in set(each)) + 0.3) for each in query.terms]
    pairs = {pair for each in query.terms for pair in pairwise(filter(query.weights.get, each))}
    said = {term for term, weight in query.weights.items() if weight and is_subject(term)}
    evidence = []
    for (number, lines, _, is_rule), common, mass in zip(found, shared, masses, strict=True):
        cues = lines[2:]
        length = log(min(max(len(lines[0]) + len(lines[1]), _SHORT_TERMS), _LONG_TERMS) / _SHORT_TERMS)
        covered = max(
            sum([query.weights[term] for term in common if term in each]) / total for each, total in passages
        )
        features = {
            "shared_words": mass - usual_mass,
            "shared_words_with_cues": mass * bool(cues),
            "shared_words_by_store_size": mass * size,
            "shared_words_by_length": (mass - usual_mass) * length,
            "shared_phrase": float(len(common) > 1 and _has_phrase(lines, common, pairs)),
            "prompt_covered": covered,
            "prompt_covered_by_rule": covered * is_rule,
            "rule_opens_with_prompt": float(is_rule and bool(said) and said <= {*lines[0][:_OPENING_TERMS]}),
            "shared_identifier": float(any(term in query.parts for term in common)),
            "cue_covered": max([_covered(cue, query.weights) for cue in cues], default=0) ** 2,
            "length": length,
            "length_with_cues": length * bool(cues),
            "has_cues": float(bool(cues)),
            "store_size": size,
            "store_size_with_cues": size * bool(cues),
            "tiny_store": tiny,
            "tiny_store_with_cues": tiny * bool(cues),
            "long_prompt": len(query.ends) - 1,
        }
        evidence.append(Evidence(number, common, features | by_meaning.get(number, {})))
    return evidence


def _by_meaning(
    query: PromptTerms,
    found: Sequence[Shortlisted],
    shared: Sequence[dict[str, float]],
    model: "EmbeddingModel",
) -> dict[int, dict[str, float]]:
    """The model's evidence, by entry number. Cosines are scaled so that the usual ones lie from 0 to 1."""
    low, high = model.usual_cosines
    cosines = {
        each.number: [(cosine - low) / (high - low) for cosine in each.cosines or ()] for each in found
    }
    usual = _runners_up([each[0] for each in cosines.values() if each], 0, 1)
    spoken = _language(query.weights) if model.is_multilingual else None
    features = {}
    for (number, lines, *_), common in zip(found, shared, strict=True):
        # To a model that only knows English, any two texts in another script are alike.
        if cosines[number] and (model.is_multilingual or all(map(str.isascii, common))):
            gist, _, *to_cues = cosines[number]
            features[number] = {
                "cosine": gist,
                "usual_cosine": usual,
                "cosine_to_best_cue": max(to_cues, default=0),
            }
            if spoken:
                # Across languages, the lack of shared words says nothing against a match.
                across = float(_language(lines[0]) != spoken)
                features[number] |= {
                    "other_language": across,
                    "cosine_across_languages": across * (gist - usual),
                }
    return features


def _language(terms: Collection[str]) -> str:
    """A name that is equal for two texts in one language."""
    return language(terms) + ("" if 2 * sum(map(str.isascii, terms)) > len(terms) else " beyond ASCII")


def _shared(telling: dict[str, float], lines: list[list[str]]) -> dict[str, float]:
    first, body, *cues = lines
    in_body = min(1, sqrt(_BODY_TERMS / (len(body) or 1)))
    shared = {term: telling[term] * in_body for term in body if term in telling}
    return shared | {term: telling[term] for line in (first, *cues) for term in line if term in telling}


def _runners_up(values: list[float], least: float, most: float) -> float:
    """The mean of the third to fifth largest values, kept within bounds."""
    return min(most, sum(sorted([*values, *[least] * 5], reverse=True)[2:5]) / 3)


def _has_phrase(lines: list[list[str]], shared: dict[str, float], pairs: set[tuple[str, str]]) -> bool:
    """Whether two shared terms follow each other in both texts, with nothing but grammar between them."""
    possible = {pair for pair in pairs if pair[0] in shared and pair[1] in shared}
    return bool(possible) and any(possible.intersection(pairwise(filter(rarity, line))) for line in lines)


def _covered(cue: list[str], typed: Collection[str]) -> float:
    """The share of a cue that the prompt has, however habitual those words are."""
    if not any(term in typed for term in cue):
        return 0
    weights = {term: _IN_A_CUE + worth(term) if is_subject(term) else _GRAMMAR_IN_A_CUE for term in cue}
    return sum([weights[term] for term in weights if term in typed]) / (sum(weights.values()) + 0.3)
