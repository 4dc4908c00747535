"""Hit rate and false injections of per-prompt recall on recall-dev, which the shipped weights were not fitted on.

python -m benchmarks.recall.written_sets [--embedding NAME]

Entries are saved in real stores, and each prompt goes through the function that hooks call. Precision leaves out
the entries labelled acceptable. The crowded store adds the training projects' entries and docstrings of Python's
standard library, so it moves a little with Python's version. A tiny store has the three entries most like the
prompt. No store has earlier prompts, so the discount on habitual words is not measured.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from backstory.recall.ask import Ask
from backstory.recall.prompt import compose
from backstory.settings import Settings
from backstory.text.embedding import Embedder
from benchmarks.recall import examples, fit
from benchmarks.recall.data import Prompt, World

# Whether entries have their cues, and whether the model is there.
SETUPS = {
    "With cues": (True, True),
    "Without cues": (False, True),
    "With cues, without model": (True, False),
    "Without cues or model": (False, False),
}
FALSE_RATE = 0.05


class Outcome(NamedTuple):
    prompt: Prompt
    handed: list[str]
    # With no floor, the best score of a relevant entry that it gets or, if it needs none, of an unwelcome one.
    speaks_below: float


def outcome(world: World, prompt: Prompt, has_model: bool) -> Outcome:
    def handed(settings: Settings) -> dict[str, float]:
        ask = Ask(world.store, settings, world.scopes[prompt.project])
        items = compose(ask, prompt.text, world.meaning if has_model else None).items
        return {world.keys[item.id]: item.score for item in items}

    without_floor = handed(Settings("", prompt_min_score=0))
    best = max((score for key, score in without_floor.items() if _speaks(prompt, [key])), default=0)
    return Outcome(prompt, list(handed(Settings(""))), best)


def _speaks(prompt: Prompt, handed: Iterable[str]) -> bool:
    """For a prompt with a relevant entry, whether it got one; for another, whether it got noise."""
    return bool(
        set(handed) & set(prompt.relevant) if prompt.relevant else set(handed) - set(prompt.acceptable)
    )


def _share(outcomes: Sequence[Outcome]) -> str:
    count = sum(_speaks(each.prompt, each.handed) for each in outcomes)
    return f"{count / len(outcomes):.1%} ({count}/{len(outcomes)})"


def rates(outcomes: Sequence[Outcome]) -> list[str]:
    needing = [each for each in outcomes if each.prompt.relevant]
    quiet = [each for each in outcomes if not each.prompt.relevant]
    judged = [key in p.relevant for p, handed, _ in outcomes for key in handed if key not in p.acceptable]
    floor = sorted((each.speaks_below for each in quiet), reverse=True)[int(FALSE_RATE * len(quiet))]
    at_best = sum(each.speaks_below > floor for each in needing) / len(needing)
    return [
        _share(needing),
        _share(quiet),
        f"{sum(judged) / len(judged):.0%}",
        f"{at_best:.1%} at {floor:.2f}",
    ]


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(row) + " |")


def report(model: Embedder) -> None:
    found: dict[tuple[str, str], list[Outcome]] = defaultdict(list)  # by store and setup
    for world, store, cues in examples.worlds(model, dev=True):
        for setup, (has_cues, has_model) in SETUPS.items():
            if has_cues == cues:
                found[store, setup] += [outcome(world, prompt, has_model) for prompt in world.prompts]
    head = ["", "Hit rate", "False injections", "Precision", "Hit rate at 5% false"]
    for store in examples.STORES:
        table(store, head, [[setup, *rates(found[store, setup])] for setup in SETUPS])
    columns, rows = [found["plain", setup] for setup in SETUPS], []
    for _, group in sorted({(not each.prompt.relevant, each.prompt.group) for each in columns[0]}):
        cells = [[_speaks(p, handed) for p, handed, _ in column if p.group == group] for column in columns]
        rows.append([group, str(len(cells[0])), *(str(sum(cell)) for cell in cells)])
    table("plain, by class", ["Class", "Prompts", *SETUPS], rows)


if __name__ == "__main__":
    report(fit.embedder(fit.parser(__doc__).parse_args()))
