"""Measure the installed hook command, start to exit: python -m benchmarks.hooks.speed [--entries 100000]"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import psutil

from backstory.app.connect import launcher
from backstory.settings import Settings
from backstory.text.embedding import MODELS, fetch
from benchmarks.hooks import timing
from benchmarks.hooks.timing import Agent, spaced
from benchmarks.kit.corpus_text import Writer
from benchmarks.kit.runs import BACKSTORY, arguments, describe, environment, home_of, logs_in, run, table
from benchmarks.recall import data

_WITH_TRIGGERS = 20


def _entries(count: int, project: Path) -> Iterator[dict]:
    """The labelled sets' entries, then ones made of their words, a few rare words and, for a quarter, cues."""
    notes = [note for each in data.sets() for note in each.notes]
    words, rng = " ".join(note.text for note in notes).split(), random.Random(0)
    rare = Writer(rng).words
    for note in notes:
        yield {"text": note.text, "kind": note.kind, "cues": note.cues, "cwd": str(project)}
    for number in range(count - len(notes)):
        text = " ".join([*rng.choices(words, k=20), *rng.choices(rare, k=4)])
        cues = [" ".join(rng.choices(words, k=4)) for _ in range(0 if number % 4 else 3)]
        line = {"text": text, "kind": rng.choice(notes).kind, "cues": cues, "cwd": str(project)}
        triggers = {"on_command": [f"make target{number}*"], "on_path": [f"part{number}/*.sql"]}
        yield line | (triggers if number < _WITH_TRIGGERS else {})


def import_entries(env: dict[str, str], file: Path, count: int, project: Path) -> None:
    file.write_text("".join(json.dumps(each) + "\n" for each in islice(_entries(count, project), count)))
    run([BACKSTORY, "import", file], env)


def _prompts() -> list[str]:
    return [prompt.text for each in data.sets() for prompt in each.prompts]


def _while_running(command: list[str], env: dict[str, str]) -> Iterator[None]:
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            yield from spaced(1)


def _prepare(env: dict[str, str], kept: Path, count: int, project: Path) -> None:
    """Embedding takes minutes, so a store with the entries alone is kept."""
    home = Path(env["BACKSTORY_HOME"])
    shutil.rmtree(home, ignore_errors=True)
    if kept.exists():
        shutil.copytree(kept, home)
        return
    import_entries(env, kept.with_suffix(".jsonl"), count, project)
    try:
        run([BACKSTORY, "worker", "start"], env)
    finally:
        run([BACKSTORY, "worker", "stop"], env)
    shutil.copytree(home, kept)


def measure(home: Path, data: Path, given: argparse.Namespace) -> None:
    data.mkdir(parents=True, exist_ok=True)
    model = os.path.abspath(fetch(Settings(str(data), embedding=given.embedding, model=given.model)))
    env = environment(home, data) | {
        "BACKSTORY_WORKER": "on",
        "BACKSTORY_MODEL": model,
        "BACKSTORY_EMBEDDING": given.embedding,
    }
    project, prompt, off = home / "code" / "acme", "UserPromptSubmit", {"BACKSTORY_WORKER": "off"}
    _prepare(env, data / f"entries-{given.entries}", given.entries, project)
    launcher.install(env)
    agent = Agent(env, project, _prompts())

    settle = partial(timing.settle, env)

    describe(logs_in(home))
    try:
        run([BACKSTORY, "worker", "start"], env)
        rows = [
            agent.row("Prompt, warm, during the first sync", prompt, _while_running([BACKSTORY, "sync"], env))
        ]
        rows.insert(0, agent.row("Prompt, warm", prompt, spaced(given.rounds)))
        rows.append(agent.row("Tool call, warm", "PreToolUse", spaced(given.rounds)))
        rows.append(agent.row("Acting command, warm", "PreToolUse", spaced(given.rounds), acts=True))
        rows.append(agent.row("Failed command, warm", "PostToolUseFailure", spaced(given.rounds)))
        rows.append(agent.row("Brief, warm", "SessionStart", spaced(given.rounds // 10, settle)))
        settle()
        worker = json.loads(run([BACKSTORY, "worker", "status", "--json"], env).output)
        memory = psutil.Process(worker["pid"]).memory_info().rss
    finally:
        run([BACKSTORY, "worker", "stop"], env)
    rows.append(agent.row("Prompt, no worker", prompt, spaced(given.rounds // 2), **off))
    rows.append(agent.row("Tool call, no worker", "PreToolUse", spaced(given.rounds // 2), **off))
    rows.append(
        agent.row("Acting command, no worker", "PreToolUse", spaced(given.rounds // 2), acts=True, **off)
    )
    rows.append(
        agent.row("Failed command, no worker", "PostToolUseFailure", spaced(given.rounds // 2), **off)
    )
    rows.append(agent.row("Brief, no worker", "SessionStart", spaced(given.rounds // 10, settle), **off))
    settle()
    table(timing.COLUMNS, rows)
    print(f"{given.entries:,} entries; the worker holds {memory / 1e6:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--entries", type=int, default=10_000, help="all in one project (default 10,000)")
    parser.add_argument("--rounds", type=int, default=200, help="of a warm prompt (default 200)")
    parser.add_argument("--embedding", choices=MODELS, default="english")
    parser.add_argument("--model", help="the embedding model's folder (default: it is downloaded)")
    parser.add_argument(
        "--data", type=Path, help="keeps the entries between runs (default: a temporary folder)"
    )
    given = arguments(__doc__, parser)
    with tempfile.TemporaryDirectory() as data:
        measure(home_of(given), (given.data or Path(data)).resolve(), given)


if __name__ == "__main__":
    main()
