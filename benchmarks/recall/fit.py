"""Fits the score's weights to recall-train, recall-calls and the real histories, and writes them into the package.

python -m benchmarks.recall.fit [--embedding NAME] [--data FOLDER]
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from math import log
from pathlib import Path

import numpy as np

from backstory.recall.match import calibration
from backstory.recall.match.calibration import Weights
from backstory.settings import Settings
from backstory.text.embedding import MODELS, Embedder, EmbeddingModel, fetch
from benchmarks.history import labels
from benchmarks.history.__main__ import DATA
from benchmarks.recall import data, examples
from benchmarks.recall.examples import REAL, CallExample, Example

# After the fit, weights are moved until these shares of prompts get a wrong entry at the default floor.
# Of recall-train's prompts that need nothing:
FALSE_RATE = 0.055
# The distractors are mostly on other subjects, and a real large store has more near misses, so it is allowed less.
CROWDED_RATE = 0.033
# In a tiny store each prompt meets the entry most like it, which is a worst case.
TINY_RATE = 0.06
# Of the real prompts, at most: with the prompt itself, and with its tool calls.
NOISE, CALL_NOISE = 0.04, 0.015
RIDGE = 1.0
# The weight of a wrong candidate beside a right one. The hard decision is whether to speak at all.
BYSTANDER = 0.3
# A model-written prompt is asked in three stores, and a real one in one.
REAL_WEIGHT = 3
# The model-written calls stand for all short entries.
WRITTEN_CALL_WEIGHT = 2
_NEVER = -20.0  # as odds
_LEAST_DIVISOR = 0.2
_FLOOR = log(Settings("").prompt_min_score / (1 - Settings("").prompt_min_score))


def parser(description: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--embedding", choices=MODELS, default="english", help="it is fetched into .tools")
    made.add_argument("--model", help="a folder that holds that model")
    return made


def embedder(given: argparse.Namespace) -> Embedder:
    tools = str(Path(__file__).parents[2] / ".tools")
    folder = fetch(Settings(tools, embedding=given.embedding, model=given.model))
    return data.Remembering(folder, MODELS[given.embedding])


def gather(description: str) -> tuple[Embedder, list[labels.History], list[Example], list[CallExample]]:
    """The model and the histories that the command line names, and all examples."""
    arguments = parser(description)
    arguments.add_argument("--data", type=Path, default=DATA, help="the folder of the real histories")
    given = arguments.parse_args()
    histories = [labels.History(folder) for folder in labels.folders(given.data).values()]
    if len(histories) < 2:
        arguments.error(f"{given.data} holds fewer than two histories. They are not part of the repository.")
    model = embedder(given)
    prompts, calls = examples.written(model), examples.written_calls()
    for history in histories:
        its_prompts, its_calls = examples.real(history, model)
        prompts, calls = prompts + its_prompts, calls + its_calls
    return model, histories, prompts, calls


def fit(model: EmbeddingModel, prompts: Sequence[Example], calls: Sequence[CallExample]) -> Weights:
    keys = {"meaning": model.calibration, "words": "words"}
    fitted = {
        key: _for_prompts([each for each in prompts if each.basis == basis]) for basis, key in keys.items()
    }
    asked = sum(each.store == REAL and each.cues and each.basis == "words" for each in prompts)
    return fitted | {"call": _for_calls(calls, asked)}


def _for_calls(training: Sequence[CallExample], prompts: int) -> dict[str, float]:
    """`prompts` is the number of real prompts whose turns made the calls."""
    names, x = _matrix([each.features for each in training])
    # A handover counts once, and one entry that every session meets is not many times the evidence.
    ways = Counter((each.history, each.handover) for each in training)
    sessions = Counter((history, key) for history, (_, key) in ways)
    counts = [
        sessions[history, handover[1]] ** -0.5 / ways[history, handover] if history else WRITTEN_CALL_WEIGHT
        for history, handover, *_ in training
    ]
    weights = _logistic(x, np.array([each.is_welcome for each in training], float), np.array(counts))
    # The real entries are nearly all long, so it is the weight of length that keeps their noise within bounds.
    length, wrong = names.index("length"), {}
    for each, odds, its_length in zip(training, x @ weights, x[:, length], strict=True):
        if each.history and not each.is_welcome and its_length:
            excess = (odds - _FLOOR) / its_length
            wrong[each.history, each.handover] = max(excess, wrong.get((each.history, each.handover), _NEVER))
    weights[length] -= max(0, _passed_by([*wrong.values(), *[_NEVER] * (prompts - len(wrong))], CALL_NOISE))
    return _named(names, weights)


def _passed_by(values: Sequence[float], share: float) -> float:
    """The value that this share of them exceed. One quantile would hang on a single prompt, so several are averaged."""
    return float(np.quantile(values, 1 - share * np.linspace(0.7, 1.3, 13)).mean())


def _for_prompts(training: Sequence[Example]) -> dict[str, float]:
    names, x = _matrix([features for each in training for features in each.features])
    y = np.array([key in each.prompt.relevant for each in training for key in each.keys], float)
    weights = _logistic(x, y, np.array([_count(each, key) for each in training for key in each.keys]))
    ends = np.cumsum([len(each.keys) for each in training])[:-1]

    def excess(store: str, cues: bool, rate: float, feature: str) -> float:
        """By how much a feature's weight must fall for this share of such prompts to get a wrong entry."""
        over = (x @ weights - _FLOOR) / np.maximum(x[:, names.index(feature)], _LEAST_DIVISOR)
        asked = zip(training, np.split(over, ends), strict=True)
        return _passed_by(_worst([(e, its) for e, its in asked if (e.store, e.cues) == (store, cues)]), rate)

    # Each kind of store stands out in one feature, which so sets its rate and leaves the others' alone.
    for store, rate, feature, with_cues in [
        ("plain", FALSE_RATE, "bias", "has_cues"),
        ("crowded", CROWDED_RATE, "store_size", "store_size_with_cues"),
        ("tiny", TINY_RATE, "tiny_store", "tiny_store_with_cues"),
        (REAL, NOISE, "length", "length_with_cues"),
    ]:
        fall = [excess(store, cues, rate, feature) for cues in (False, True)]
        fall = np.maximum(fall, 0) if store == REAL else fall
        weights[names.index(feature)] -= fall[0]
        weights[names.index(with_cues)] -= fall[1] - fall[0]
    return _named(names, weights)


def _count(example: Example, key: str) -> float:
    """How much a candidate counts in the fit."""
    if key in example.prompt.acceptable:
        return 0
    if example.store == REAL:
        return REAL_WEIGHT
    return BYSTANDER if example.prompt.relevant and key not in example.prompt.relevant else 1


def _worst(asked: Sequence[tuple[Example, np.ndarray]]) -> list[float]:
    """The odds of the best wrong candidate of each real prompt, or of each written one that needs nothing.

    In a real session an entry comes once, so it counts only where it beats its odds at the earlier prompts.
    """
    worst, highest = [], {}
    for (prompt, store, _, _, keys, _), odds in asked:
        wrong = [_NEVER]
        for key, its in zip(keys, odds, strict=True):
            place = prompt.project, prompt.group if store == REAL else prompt.key, key
            if its > highest.get(place, -np.inf):
                highest[place] = its
                wrong += [] if key in (*prompt.relevant, *prompt.acceptable) else [its]
        if store == REAL or not prompt.relevant:
            worst.append(max(wrong))
    return worst


def _matrix(rows: Sequence[dict[str, float]]) -> tuple[list[str], np.ndarray]:
    names = list(rows[0])
    return ["bias", *names], np.array([[1, *map(row.__getitem__, names)] for row in rows])


def _named(names: Sequence[str], weights: np.ndarray) -> dict[str, float]:
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}


def _logistic(x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Ridge-penalised logistic regression, by Newton's method."""
    weights, penalty = np.zeros(x.shape[1]), RIDGE * np.eye(x.shape[1])
    for _ in range(12):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        curvature = (x.T * (counts * p * (1 - p))) @ x + penalty
        weights -= np.linalg.solve(curvature, x.T @ (counts * (p - y)) + penalty @ weights)
    return weights


def write(fitted: Weights) -> None:
    """Keeps the weights of the other models."""
    path = Path(calibration.PATH)
    path.write_text(json.dumps(json.loads(path.read_text()) | fitted, indent=2) + "\n")


def main() -> None:
    model, _, prompts, calls = gather(__doc__)
    write(fit(model.model, prompts, calls))
    print(f"Wrote {calibration.PATH}")


if __name__ == "__main__":
    main()
