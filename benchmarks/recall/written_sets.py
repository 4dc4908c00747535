"""Hit rate and false injections of per-prompt recall. Each project is scored with weights fitted on the others.

python -m benchmarks.recall.written_sets [--model FOLDER]
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple
from unittest.mock import patch

from backstory.recall.ask import Ask
from backstory.recall.match import calibration, candidates, query
from backstory.recall.prompt import compose
from backstory.settings import Settings
from backstory.store.memory import entries, vocabulary
from backstory.text.rarity import rarity
from benchmarks.recall import fit
from benchmarks.recall.data import Prompt, World

SETTINGS = Settings("")
# Whether entries have their cues, and whether the model is there.
SETUPS = {
    "With cues": (True, True),
    "Without cues": (False, True),
    "Without cues or model": (False, False),
    "With cues, without model": (True, False),
}


class Outcome(NamedTuple):
    prompt: Prompt
    handed: list[str]


class Seen(NamedTuple):
    """What a fixed rule knows of a candidate."""

    cosine: float
    shared: int
    rare_in_first_line: int


RULES: dict[str, Callable[[Seen, float], bool]] = {
    "Two rare shared words in the first line": lambda seen, _: seen.rare_in_first_line >= 2,
    "Cosine ≥ 0.60 and one shared term": lambda seen, _: seen.cosine >= 0.60 and seen.shared > 0,
    "Cosine ≥ 0.55 with a 0.85 tail floor": lambda seen, best: seen.cosine >= max(0.55, 0.85 * best),
    "Cosine ≥ 0.45 and one shared term": lambda seen, _: seen.cosine >= 0.45 and seen.shared > 0,
}


def by_rules(world: World, prompt: Prompt) -> Iterable[tuple[str, Outcome]]:
    store = world.store
    within = vocabulary.reach(store, world.scopes[prompt.project].project, None, foreign=False)
    asked = query.read(store, prompt.text, within, SETTINGS.depth.prompt_chars)
    found = candidates.find(store, asked, within, SETTINGS.depth.candidates, world.meaning)
    numbered = entries.numbered(store, [each.number for each in found])
    seen = {
        world.keys[numbered[number].id]: Seen(
            cosines[1],
            len(asked.spread.keys() & {term for line in lines for term in line}),
            sum(rarity(term) >= 0.25 for term in asked.spread.keys() & lines[0]),
        )
        for number, lines, cosines in found
    }
    ranked = sorted(seen, key=seen.__getitem__, reverse=True)
    for name, rule in RULES.items():
        passed = [key for key in ranked if rule(seen[key], seen[ranked[0]].cosine)]
        yield name, Outcome(prompt, passed[: SETTINGS.depth.handed])


class Run:
    def __init__(self, weights: dict[str, calibration.Weights]) -> None:
        self.weights = weights  # by the project that they leave out
        self.outcomes: dict[tuple[str, bool, str], list[Outcome]] = defaultdict(
            list
        )  # by store, set and setup
        self.wordless: Counter[bool] = Counter()  # what the topic gate stopped, by whether it was relevant
        self.scored: list[
            tuple[float, bool]
        ] = []  # each prompt's best candidate, and whether it was relevant

    def ask_all(self, world: World, store: str, cues: bool) -> None:
        for prompt in world.prompts:
            for setup in (name for name, (has_cues, _) in SETUPS.items() if has_cues == cues):
                self.outcomes[store, prompt.is_dev, setup].append(
                    self._ask(world, prompt, store, SETUPS[setup][1])
                )
            if store == "plain" and not cues:
                for rule, outcome in by_rules(world, prompt):
                    self.outcomes[store, prompt.is_dev, rule].append(outcome)

    def _ask(self, world: World, prompt: Prompt, store: str, has_model: bool) -> Outcome:
        ask = Ask(world.store, SETTINGS, world.scopes[prompt.project])
        with patch.object(calibration, "weights", lambda: self.weights[prompt.project]):
            handover = compose(ask, prompt.text, world.meaning if has_model else None)
        for rank, each in enumerate(handover.candidates):
            if (key := world.keys[each.entry.id]) in prompt.acceptable:
                continue
            if each.stopped_by == "no shared word":
                self.wordless[key in prompt.relevant] += 1
            if rank == 0 and store == "plain":
                self.scored.append((each.score, key in prompt.relevant))
        return Outcome(prompt, [world.keys[item.id] for item in handover.items])


def spoke(outcomes: Sequence[Outcome]) -> list[bool]:
    """For a prompt with a relevant entry, whether it got one; for another, whether it got noise."""
    return [
        bool(set(handed) & set(prompt.relevant) if prompt.relevant else set(handed) - set(prompt.acceptable))
        for prompt, handed in outcomes
    ]


def share(values: Sequence[bool]) -> str:
    return f"{sum(values) / len(values):.1%} ({sum(values)}/{len(values)})"


def rates(outcomes: Sequence[Outcome]) -> list[str]:
    judged = [key in p.relevant for p, handed in outcomes for key in handed if key not in p.acceptable]
    return [
        share(spoke([each for each in outcomes if each.prompt.relevant])),
        share(spoke([each for each in outcomes if not each.prompt.relevant])),
        f"{sum(judged) / len(judged):.0%}",
    ]


def table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(row) + " |")


def report(run: Run) -> None:
    for is_dev, name in [(True, "recall-dev"), (False, "recall-train")]:
        for store in fit.STORES:
            rows = [
                [each, *rates(found)]
                for each in [*SETUPS, *RULES]
                if (found := run.outcomes[store, is_dev, each])
            ]
            table(f"{name}, {store}", ["", "Hit rate", "False injections", "Precision"], rows)
    for store in ("plain", "crowded"):
        columns = [run.outcomes[store, True, setup] for setup in SETUPS]
        rows = []
        for _, group in sorted({(not each.prompt.relevant, each.prompt.group) for each in columns[0]}):
            cells = [spoke([each for each in column if each.prompt.group == group]) for column in columns]
            rows.append([group, str(len(cells[0])), *(str(sum(cell)) for cell in cells)])
        table(f"recall-dev, {store}, by class", ["Class", "Prompts", *SETUPS], rows)
    bands = [
        [f"{low} to {high}", share([right for score, right in run.scored if low <= score < high])]
        for low, high in pairwise([0, 0.2, 0.4, 0.6, 0.8, 0.9, 1])
    ]
    table("The best candidate in both plain sets and all setups", ["Score", "Relevant"], bands)
    print(
        f"\nThe topic gate stopped {run.wordless[True]} relevant and {run.wordless[False]} other candidates."
    )


def main() -> None:
    model = fit.embedder(__doc__)
    examples = fit.examples(model)
    projects = {each.prompt.project for each in examples}
    run = Run({name: fit.fit([e for e in examples if e.prompt.project != name]) for name in projects})
    for world, store, cues in fit.worlds(model):
        run.ask_all(world, store, cues)
    report(run)


if __name__ == "__main__":
    main()
