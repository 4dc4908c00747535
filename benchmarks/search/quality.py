"""Measure how often search puts the right session first: python -m benchmarks.search.quality FOLDER

FOLDER holds `longmemeval-oracle/` and `devmembench/`; docs/benchmarks.md says where they are from.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import apsw

from backstory.app.search import search
from backstory.app.sync.reading import sync
from backstory.archive.search.finding import SearchRequest
from backstory.archive.search.matching import Rank
from backstory.store.database import Store, open_store
from backstory.text.query import parse

Ranking = Callable[[str], list[str]]
_TURN = re.compile(r"^Turn \d+ \((user|assistant)\): ", re.MULTILINE)


class Dataset(NamedTuple):
    name: str
    sessions: dict[str, list[tuple[str, str]]]
    questions: list[tuple[str, set[str]]]  # each with the sessions that answer it


def longmemeval(folder: Path) -> Dataset:
    sessions, questions = {}, {}
    for path in sorted((folder / "longmemeval-oracle").glob("*.json")):
        for scenario in json.loads(path.read_text("utf-8"))["scenarios"]:
            for step in scenario["steps"]:
                parts = _TURN.split(step["content"])[1:]
                sessions[step["id"]] = list(zip(parts[::2], parts[1::2], strict=True))
            for each in scenario["questions"]:
                questions[each["id"]] = each["prompt"], set(each["expectedSourceStepIds"])
    return Dataset("LongMemEval", sessions, list(questions.values()))


def devmembench(folder: Path) -> Dataset:
    sessions, questions = (
        json.loads((folder / "devmembench" / name).read_text("utf-8"))
        for name in ("sessions.json", "questions.json")
    )
    return Dataset(
        "DevMemBench",
        {
            each["sessionId"]: [(turn["role"], turn["content"]) for turn in each["messages"]]
            for each in sessions
        },
        [
            (each["question"], set(each["haystackSessionIds"]))
            for each in questions
            if each["haystackSessionIds"]
        ],
    )


def stored(dataset: Dataset, home: Path) -> Store:
    """The sessions, written as Claude Code's logs and read as any others. All have one time, so age tells nothing."""
    folder = home / ".claude" / "projects" / "-work"
    folder.mkdir(parents=True)
    for session, turns in dataset.sessions.items():
        common = {"sessionId": session, "cwd": "/work", "timestamp": "2026-01-01T00:00:00Z"}
        records = (
            {"type": role, "uuid": f"{session}/{index}", "message": {"content": text}, **common}
            for index, (role, text) in enumerate(turns)
        )
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))
    store = open_store(str(home / ".backstory"), durable=False)
    sync(store, {"HOME": str(home)})
    return store


def backstory(store: Store, rank: Rank) -> Ranking:
    return lambda text: [
        each.session.id
        for each in search(store, None, SearchRequest(text, rank=rank, limit=5)).found.sessions
    ]


def bm25(documents: list[tuple[str, str]], *, every_word: bool) -> Ranking:
    """SQLite's BM25 with the same stemmer, over any of a question's words or of those that Backstory keeps."""
    database = apsw.Connection(":memory:")
    database.execute(
        "CREATE VIRTUAL TABLE t USING fts5 (session UNINDEXED, text, tokenize = 'porter unicode61')"
    )
    database.executemany("INSERT INTO t VALUES (?, ?)", documents)

    def ranking(text: str) -> list[str]:
        words = re.findall(r"\w+", text if every_word else " ".join(term.text for term in parse(text).terms))
        match = " OR ".join(f'"{word}"' for word in words)
        rows = database.execute("SELECT session FROM t WHERE t MATCH ? ORDER BY rank", (match,))
        return list(dict.fromkeys(session for (session,) in rows))

    return ranking


def rankings(dataset: Dataset, store: Store) -> Iterator[tuple[str, Ranking]]:
    turns = [(session, text) for session, each in dataset.sessions.items() for _, text in each]
    whole = [(session, "\n".join(text for _, text in each)) for session, each in dataset.sessions.items()]
    yield "**Backstory**", backstory(store, "relevance")
    yield "BM25 over sessions", bm25(whole, every_word=True)
    yield "BM25 over turns", bm25(turns, every_word=True)
    yield "BM25 over sessions, without function words", bm25(whole, every_word=False)
    yield "BM25 over turns, without function words", bm25(turns, every_word=False)
    yield "`--rank density`", backstory(store, "density")


def hit_rates(dataset: Dataset, ranking: Ranking) -> list[float]:
    found = [(ranking(question), answers) for question, answers in dataset.questions]
    return [sum(not answers.isdisjoint(ranked[:k]) for ranked, answers in found) / len(found) for k in (1, 5)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    datasets = [longmemeval(folder), devmembench(folder)]
    rows: dict[str, list[float]] = {}
    for dataset in datasets:
        print(f"{dataset.name}: {len(dataset.questions)} questions, {len(dataset.sessions)} sessions")
        with tempfile.TemporaryDirectory() as home, stored(dataset, Path(home)) as store:
            for name, ranking in rankings(dataset, store):
                rows.setdefault(name, []).extend(hit_rates(dataset, ranking))
    print("\n| Ranking | " + " | ".join(f"{each.name} hit@{k}" for each in datasets for k in (1, 5)) + " |")
    print("|---" * 5 + "|")
    for name, rates in rows.items():
        print(f"| {name} | " + " | ".join(f"{rate:.1%}" for rate in rates) + " |")


if __name__ == "__main__":
    main()
