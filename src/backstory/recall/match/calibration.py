"""From evidence to a score between 0 and 1. `python -m benchmarks.recall.fit` writes the weights."""

import json
import os
from collections.abc import Mapping
from functools import cache
from math import exp, log

PATH = os.path.join(os.path.dirname(__file__), "calibration.json")

# By "words", "call" or a model's `calibration`, then by feature.
Weights = dict[str, dict[str, float]]


@cache
def weights() -> Weights:
    with open(PATH, "rb") as file:
        return dict(json.load(file))


def basis(features: Mapping[str, float]) -> str:
    """Whether an entry is scored on "meaning" or, having no vectors to compare, on "words"."""
    return "meaning" if "cosine" in features else "words"


def score(features: Mapping[str, float], model_key: str | None) -> float:
    """An entry's score. `model_key` is the `calibration` of the embedding model, if one is loaded."""
    return _chance(weights()[model_key if model_key and basis(features) == "meaning" else "words"], features)


def call_score(features: Mapping[str, float]) -> float:
    """The score of an entry that names something of a tool call."""
    return _chance(weights()["call"], features)


def _chance(fitted: Mapping[str, float], features: Mapping[str, float]) -> float:
    odds = fitted["bias"] + sum([fitted[name] * value for name, value in features.items()])
    # More words in common never make a match certain: strong ones stay below 1, and apart from each other.
    return 1 / (1 + exp(-(1 + log(odds) if odds > 1 else odds)))
