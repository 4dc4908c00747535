"""Entries on the real histories. Each history is replayed with weights fitted on the others and on recall-train.

python -m benchmarks.recall.real_prompts [--embedding NAME] [--data FOLDER]
"""

from collections.abc import Sequence
from unittest.mock import patch

from backstory.recall.action import sources
from backstory.recall.match import calibration
from backstory.recall.match.meaning import Meaning
from backstory.text.embedding import Embedder
from benchmarks.history import measures, report
from benchmarks.history.engine import Engine
from benchmarks.history.labels import History
from benchmarks.history.replay import Options, replay
from benchmarks.history.timeline import Hook
from benchmarks.recall import examples, fit
from benchmarks.recall.examples import CallExample, Example

# Whether the model is there, and whether tool calls can bring anything.
SETUPS = {
    "With the model": (True, True),
    "Without tool hooks": (True, False),
    "On words alone": (False, True),
}


def weights_without(
    history: History, model: Embedder, prompts: Sequence[Example], calls: Sequence[CallExample]
) -> calibration.Weights:
    return fit.fit(
        model.model,
        [each for each in prompts if each.prompt.project != history.name],
        [each for each in calls if each.history != history.name],
    )


def judged(history: History, model: Embedder, weights: calibration.Weights, setup: str) -> measures.Judged:
    meaning, (has_model, has_tool_hooks) = Meaning(model), SETUPS[setup]

    def observe(hook: Hook, engine: Engine) -> None:
        if has_model and not engine.meaning:
            examples.use(meaning, engine)

    with (
        patch.object(calibration, "weights", lambda: weights),
        patch.object(sources, "SOURCES", sources.SOURCES if has_tool_hooks else ()),
    ):
        replies = replay(history, "entries", Options(sync_by_turn=True, observe=observe))
    return measures.entries(history, replies)


def main() -> None:
    model, histories, prompts, calls = fit.gather(__doc__)
    weights = {each: weights_without(each, model, prompts, calls) for each in histories}
    for setup in SETUPS:
        print(f"\n# {setup}")
        report.figures("entries", [judged(each, model, weights[each], setup) for each in histories])


if __name__ == "__main__":
    main()
