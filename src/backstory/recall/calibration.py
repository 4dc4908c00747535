"""From evidence to a score between 0 and 1. `python -m benchmarks.recall_fit` writes the weights."""

import json
import os
from collections.abc import Mapping
from functools import cache
from math import tanh

PATH = os.path.join(os.path.dirname(__file__), "calibration.json")

# By basis ("meaning" or "words"), then by feature.
Weights = dict[str, dict[str, float]]


@cache
def weights() -> Weights:
    with open(PATH, "rb") as file:
        return dict(json.load(file))


def basis(features: Mapping[str, float]) -> str:
    """An entry that has no vectors yet is scored on words, also by the worker."""
    return "meaning" if "cosine" in features else "words"


def score(features: Mapping[str, float]) -> float:
    fitted = weights()[basis(features)]
    odds = fitted["bias"] + sum([fitted[name] * value for name, value in features.items()])
    return (1 + tanh(odds / 2)) / 2  # the logistic function, in a form that cannot overflow
