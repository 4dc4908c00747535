"""Measure how rules, corrections and references back are told: python -m benchmarks.recall.phrasing [--show] [FOLDER]

FOLDER holds public data: homes with agents' logs as `logs/*/home`, and the search benchmarks in `search/`.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from backstory.app.sync.reading import sync
from backstory.model import Scope
from backstory.recall.ask import Ask
from backstory.recall.earlier import past_turns
from backstory.settings import Settings
from backstory.store import ids
from backstory.store.archive import sessions, steps
from backstory.store.database import open_store
from backstory.text.phrasing import correction
from backstory.text.phrasing.rules import statements
from benchmarks.search.quality import Dataset, devmembench, longmemeval, stored

DATA = Path(__file__).parents[1] / "data"
TESTS: dict[str, Callable[[str], bool]] = {
    "rule": lambda text: any(each.strength == "rule" for each in statements(text)),
    "correction": correction.corrects,
    "back": past_turns.refers_back,
}


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def report_labelled(show: bool) -> None:
    print("| Half | Test | Found | Fired wrongly |\n|---|---|---|---|")
    for half in ("tuning", "held-out"):
        prompts = [each for each in rows(DATA / "phrasing" / "labelled.jsonl") if each["half"] == half]
        for label, test in TESTS.items():
            wanted = [test(each["text"]) for each in prompts if label in each["labels"]]
            others = [test(each["text"]) for each in prompts if label not in each["labels"]]
            print(f"| {half} | {label} | {sum(wanted)} of {len(wanted)} | {sum(others)} of {len(others)} |")
            for each in prompts if show and half == "tuning" else ():
                if test(each["text"]) != (label in each["labels"]):
                    print(f"    {'missed' if label in each['labels'] else 'wrong'}: {each['text']!r}")


def logged_prompts(folder: Path) -> Iterator[str]:
    for home in sorted(folder.glob("logs/*/home")):
        with tempfile.TemporaryDirectory() as scratch, open_store(scratch, durable=False) as store:
            sync(store, {"HOME": str(home)})
            for session in sessions.listed(store, None, every_kind=True, limit=-1):
                yield from (turn.text for turn in steps.of_session(store, session.number, ["user"]))


def report_firing(sources: dict[str, list[str]], show: bool) -> None:
    print("\n| Prompts | Distinct | Rule | Correction | Back | µs a prompt |\n|---|---|---|---|---|---|")
    for name, texts in sources.items():
        prompts = list(dict.fromkeys(texts))
        fired = {label: list(filter(test, prompts)) for label, test in TESTS.items()}
        start = time.process_time()
        for each in prompts:
            correction.corrects(each)
            past_turns.subject(each)
        cost = (time.process_time() - start) / len(prompts) * 1e6
        print(
            f"| {name} | {len(prompts):,} | {' | '.join(str(len(each)) for each in fired.values())} | {cost:.0f} |"
        )
        for label, found in fired.items() if show else ():
            for each in found:
                shown = [said.quotation for said in statements(each)] if label == "rule" else each[:200]
                print(f"    {label}: {shown!r}")


def report_quoting(datasets: list[Dataset]) -> None:
    """Asks each question as one that refers back: among its own sessions, and where it was never spoken of."""
    print("\n| Sessions | Questions | Turns quoted | From a right session | ms |\n|---|---|---|---|---|")
    for haystack in datasets:
        with tempfile.TemporaryDirectory() as home, stored(haystack, Path(home)) as store:
            ask = Ask(store, Settings(store.home), Scope(sessions.numbered(store, 1).project))
            for asked in datasets:
                start = time.process_time()
                found = [
                    past_turns.lines(ask, past_turns.subject(f"As we discussed: {text}"))
                    for text, _ in asked.questions
                ]
                cost = (time.process_time() - start) / len(found) * 1000
                right = sum(
                    any(
                        sessions.numbered(store, ids.turn(store, each.item.id).session).id in answers
                        for each in lines
                    )
                    for lines, (_, answers) in zip(found, asked.questions, strict=True)
                )
                quoted = sum(map(bool, found))
                print(f"| {haystack.name} | {len(found)} of {asked.name} | {quoted} | {right} | {cost:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--show", action="store_true", help="list what fired, and the tuning half's mistakes")
    arguments = parser.parse_args()
    report_labelled(arguments.show)
    sources = {
        "Recall sets": [row["text"] for path in sorted(DATA.rglob("prompts.jsonl")) for row in rows(path)]
    }
    datasets = []
    if arguments.folder:
        sources["Public logs"] = list(logged_prompts(arguments.folder))
        datasets = [read(arguments.folder / "search") for read in (devmembench, longmemeval)]
    for each in datasets:
        sources[each.name] = [
            text for turns in each.sessions.values() for role, text in turns if role == "user"
        ]
    report_firing(sources, arguments.show)
    if datasets:
        report_quoting(datasets)


if __name__ == "__main__":
    main()
