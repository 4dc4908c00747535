"""Fits the score of earlier sessions, and measures each history with the weights of the others."""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.history import engine, labels, report
from benchmarks.history.__main__ import DATA
from benchmarks.history.labels import History, session_of
from benchmarks.history.measures import earlier_work
from benchmarks.history.replay import Options, replay
from benchmarks.history.timeline import Hook

_RIDGE = 3.0
# A session that is about to be needed counts this many times as much as one that is only related.
_NEEDED = 3


class Example(NamedTuple):
    features: dict[str, float]
    is_related: bool
    weight: float


def examples(history: History) -> list[Example]:
    """Each earlier session as each hook of the history saw it."""
    seen: list[tuple[Hook, str, dict[str, float]]] = []

    def observe(hook: Hook, running: engine.Engine) -> None:
        found = running.earlier_evidence(hook)
        seen.extend(
            (hook, history.sessions[name], each) for name, each in found.items() if name in history.sessions
        )

    replay(history, "earlier", Options(sync_by_turn=True, observe=observe, answer=False))
    last_need: dict[tuple[str, str], int] = {}
    for need in history.needs:
        prompt = history.prompts[need.prompt]
        for pair in ((prompt.session, session_of(source)) for source in need.sources):
            last_need[pair] = max(last_need.get(pair, 0), prompt.number)
    # A long session shows the same pair many times, which is not many times the evidence.
    repeats = Counter((hook.prompt.session, other) for hook, other, _ in seen)
    return [
        Example(
            features,
            history.are_related(*(pair := (hook.prompt.session, other))),
            (_NEEDED if last_need.get(pair, 0) >= hook.prompt.number else 1) / repeats[pair] ** 0.5,
        )
        for hook, other, features in seen
    ]


def fit(given: Sequence[Example]) -> dict[str, float]:
    """A logistic regression, with the bias set so that a score is the chance of being related."""
    names = list(given[0].features)
    values = np.array([[*each.features.values(), 1.0] for each in given])
    related = np.array([each.is_related for each in given], dtype=float)
    counts = np.array([each.weight for each in given])
    ridge, weights = np.diag(_RIDGE * (values.var(axis=0) + 1e-4)), np.zeros(len(names) + 1)
    for _ in range(12):
        chance = 1 / (1 + np.exp(-values @ weights))
        slope = values.T @ (counts * (chance - related)) + ridge @ weights
        weights -= np.linalg.solve((values.T * (counts * chance * (1 - chance))) @ values + ridge, slope)
    # The extra weight of needed sessions raised the odds of all.
    weights[-1] -= np.log(_NEEDED) / 2
    return dict(zip([*names, "bias"], weights.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.history.fit", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of the histories")
    parser.add_argument("--write", action="store_true", help="ship the fit on all histories")
    parser.add_argument("--sync-by-turn", action="store_true", help="measure with no sync before tool calls")
    given = parser.parse_args()
    histories = [History(folder) for folder in labels.folders(given.data).values()]
    if len(histories) < 2:
        parser.error(f"{given.data} holds fewer than two histories.")
    found = {history.name: examples(history) for history in histories}
    shipped = fit([each for its in found.values() for each in its])
    print(shipped)
    if given.write:
        Path(engine.EARLIER_WEIGHTS).write_text(json.dumps(shipped, indent=2) + "\n")
    judged = []
    for history in histories:
        with engine.earlier_weights(
            fit([each for name, its in found.items() if name != history.name for each in its])
        ):
            judged.append(
                earlier_work(history, replay(history, "earlier", Options(sync_by_turn=given.sync_by_turn)))
            )
    report.figures("earlier", judged)


if __name__ == "__main__":
    main()
