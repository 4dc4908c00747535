"""Measure the hooks with many sessions in one project: python -m benchmarks.hooks.sessions [--sessions 5000]"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from backstory.app.connect import launcher
from backstory.settings import Settings
from backstory.text.embedding import fetch
from benchmarks.hooks import timing
from benchmarks.hooks.timing import Agent, spaced
from benchmarks.kit.corpus_logs import ClaudeCode
from benchmarks.kit.corpus_text import Writer, sample
from benchmarks.kit.runs import BACKSTORY, describe, environment, logs_in, run, table

_PROMPTS, _REPLIES, _CALLS = 4, 21, 12
_HOURS_APART, _LATEST = 2, 50


def _write_logs(home: Path, project: Path, count: int) -> None:
    rng = random.Random(1)
    writer = Writer(rng)
    for left in range(count, 0, -1):
        log = ClaudeCode(rng, writer, str(project), time.time() - left * _HOURS_APART * 3600, Counter())
        path = home / log.path()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(log.conversation(_PROMPTS, _REPLIES, _CALLS)), encoding="utf-8")


def _prompts() -> list[str]:
    """Prompts of the usual lengths, in the words of the logs."""
    rng = random.Random(1)
    writer, made = Writer(rng), []
    for _ in range(200):
        writer.change_topic()
        made.append(writer.prose(sample(rng, 74, 565, 6680)))
    return made


def _related_prompts(home: Path) -> list[str]:
    """The longest prompt of each of the latest sessions."""
    made = []
    for log in sorted(logs_in(home), key=lambda each: each.stat().st_mtime_ns)[-_LATEST:]:
        said = (json.loads(line).get("message", {}).get("content") for line in log.read_bytes().splitlines())
        made.append(max((each for each in said if isinstance(each, str)), key=len))
    return made


def measure(folder: Path, count: int, rounds: int, model: str | None) -> None:
    home, project = folder / "home", folder / "home" / "code" / "acme"
    if not project.exists():
        project.mkdir(parents=True)
        _write_logs(home, project, count)
    model = fetch(Settings(str(folder), model=model))
    env = environment(home, folder) | {"BACKSTORY_WORKER": "on", "BACKSTORY_MODEL": model}
    run([BACKSTORY, "sync"], env)
    launcher.install(env)
    agent, settle = Agent(env, project, _prompts()), partial(timing.settle, env)
    related = Agent(env, project, _related_prompts(home))
    prompt, off = "UserPromptSubmit", {"BACKSTORY_WORKER": "off"}
    describe(logs_in(home))
    try:
        run([BACKSTORY, "worker", "start"], env)
        rows = [
            agent.row("Prompt", prompt, spaced(rounds)),
            related.row("Prompt from an earlier session", prompt, spaced(rounds // 2)),
            agent.row("Tool call", "PreToolUse", spaced(rounds // 2)),
            agent.row("Brief", "SessionStart", spaced(rounds // 10, settle)),
        ]
        settle()
    finally:
        run([BACKSTORY, "worker", "stop"], env)
    rows.append(agent.row("Prompt, no worker", prompt, spaced(rounds // 2), **off))
    rows.append(related.row("Prompt from an earlier session, no worker", prompt, spaced(rounds // 2), **off))
    rows.append(agent.row("Brief, no worker", "SessionStart", spaced(rounds // 10, settle), **off))
    settle()
    table(timing.COLUMNS, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=500, help="all in one project (default 500)")
    parser.add_argument("--rounds", type=int, default=200, help="of a prompt with the worker (default 200)")
    parser.add_argument("--model", help="the embedding model's folder (default: it is downloaded)")
    parser.add_argument("--data", type=Path, help="keeps the logs and the store between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (given.data or Path(temporary)).resolve() / str(given.sessions)
        measure(folder, given.sessions, given.rounds, given.model)


if __name__ == "__main__":
    main()
