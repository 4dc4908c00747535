"""Fits the score's weights to the labelled prompts, and writes them into the package.

python -m benchmarks.recall.fit [--model FOLDER]
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np

from backstory.recall.match import calibration, scoring
from backstory.recall.match.calibration import Weights
from backstory.settings import Settings
from backstory.text.embedding import MODEL, Embedder, fetch
from benchmarks.recall import data
from benchmarks.recall.data import Prompt

# The floor is set where this share of the training prompts that need nothing would get something.
# It lies below the ceiling of 5%, since new projects do worse than those that were fitted.
FALSE_RATE = 0.04
# Cues give an entry many more words, and without the model nothing checks their sense.
FALSE_RATE_ON_CUES_ALONE = 0.03
# The distractors are mostly on other subjects. A real large store has more near misses, so it is allowed less.
CROWDED_SHARE = 0.75
RIDGE = 1.0
# The weight of a wrong candidate beside a right one. The hard decision is whether to speak at all.
BYSTANDER = 0.3
STORES = {"plain": data.plain, "tiny": data.tiny, "crowded": data.crowded}


class Example(NamedTuple):
    """A prompt's candidates in one store, less those that are merely acceptable."""

    prompt: Prompt
    store: str
    cues: bool
    basis: str
    features: list[dict[str, float]]
    relevant: list[bool]


def embedder(description: str) -> Embedder:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", help="a folder with the model; by default it is fetched into .tools")
    tools = str(Path(__file__).parents[2] / ".tools")
    return data.Remembering(fetch(Settings(tools, model=parser.parse_args().model)))


def worlds(model: Embedder) -> Iterable[tuple[data.World, str, bool]]:
    """Every store with its kind, once with its entries' cues and once without."""
    for name, stores in STORES.items():
        for notes, prompts in stores():
            for cues in (True, False):
                with data.world(notes, prompts, model, cues=cues) as world:
                    yield world, name, cues


def examples(model: Embedder) -> list[Example]:
    return [example for each in worlds(model) for example in _examples(*each)]


def _examples(world: data.World, name: str, cues: bool) -> Iterable[Example]:
    keys = {number: world.keys[id_] for number, id_ in world.store.rows("SELECT number, id FROM entries")}
    for prompt in world.prompts:
        for basis, meaning in [("meaning", world.meaning), ("words", None)]:
            here = world.scopes[prompt.project]
            _, found = scoring.evidence(world.store, prompt.text, here, None, Settings(""), meaning)
            found = [each for each in found if each.shared and keys[each.number] not in prompt.acceptable]
            if any(calibration.basis(each.features) != basis for each in found):
                continue  # in a script that the model does not know
            relevant = [keys[each.number] in prompt.relevant for each in found]
            yield Example(prompt, name, cues, basis, [each.features for each in found], relevant)


def fit(training: Sequence[Example]) -> Weights:
    keys = {"meaning": MODEL.calibration, "words": "words"}
    return {key: _fit([each for each in training if each.basis == basis]) for basis, key in keys.items()}


def _fit(training: Sequence[Example]) -> dict[str, float]:
    rows = [{"bias": 1, **features} for each in training for features in each.features]
    names = list(rows[0])
    x = np.array([[row[name] for name in names] for row in rows])
    y = np.array([label for each in training for label in each.relevant], float)
    owners = np.repeat(np.arange(len(training)), [len(each.features) for each in training])
    has_answer = np.array([bool(each.prompt.relevant) for each in training])[owners]
    weights = _logistic(x, y, np.where(has_answer & (y == 0), BYSTANDER, 1))
    best = np.full(len(training), -np.inf)
    np.maximum.at(best, owners, x @ weights)

    def shift(store: str, cues: bool) -> float:
        """What puts the default floor where the allowed share of such prompts pass it."""
        quiet = [e.store == store and e.cues == cues and not e.prompt.relevant for e in training]
        rate = FALSE_RATE_ON_CUES_ALONE if cues and training[0].basis == "words" else FALSE_RATE
        rate *= CROWDED_SHARE if store == "crowded" else 1
        floor = Settings("").prompt_min_score
        # One quantile would hang on a single prompt, so those around it are averaged.
        odds = np.quantile(best[quiet], 1 - rate * np.linspace(0.7, 1.3, 13)).mean()
        return log(floor / (1 - floor)) - float(odds)

    def crowding(cues: bool) -> float:
        return (shift("crowded", cues) - shift("plain", cues)) / x[:, names.index("store_size")].max()

    weights[names.index("bias")] += shift("plain", False)
    weights[names.index("has_cues")] += shift("plain", True) - shift("plain", False)
    weights[names.index("store_size")] += crowding(False)
    weights[names.index("store_size_with_cues")] += crowding(True) - crowding(False)
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def _logistic(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Ridge-penalised logistic regression, by Newton's method."""
    weights, penalty = np.zeros(x.shape[1]), RIDGE * np.eye(x.shape[1])
    for _ in range(12):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        curvature = (x.T * (counts * p * (1 - p))) @ x + penalty
        weights -= np.linalg.solve(curvature, x.T @ (counts * (p - y)) + penalty @ weights)
    return weights


def main() -> None:
    Path(calibration.PATH).write_text(json.dumps(fit(examples(embedder(__doc__))), indent=2) + "\n")
    print(f"Wrote {calibration.PATH}")


if __name__ == "__main__":
    main()
