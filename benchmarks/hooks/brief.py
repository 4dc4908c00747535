"""Measure the brief as the entries of its project grow: python -m benchmarks.hooks.brief [ENTRIES ...]

A brief uses no vectors, so the worker runs without its model and nothing need be embedded first.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from backstory.app.background import jobs, worker_link
from backstory.app.connect import launcher
from benchmarks.hooks import timing
from benchmarks.hooks.speed import import_entries
from benchmarks.hooks.timing import Agent, spaced
from benchmarks.kit.runs import BACKSTORY, arguments, describe, environment, home_of, logs_in, run, table


def _start_worker(env: dict[str, str]) -> None:
    """As a hook does. `worker start` would fetch the model."""
    jobs.start(env["BACKSTORY_HOME"], env, "worker")
    for _ in spaced(1000):
        if worker_link.request(env["BACKSTORY_HOME"], "status"):
            return
    raise SystemExit("The worker did not start.")


def _rows(home: Path, data: Path, count: int, rounds: int) -> list[list[str]]:
    env, project = environment(home, data) | {"BACKSTORY_WORKER": "on"}, home / "code" / "acme"
    if not data.exists():
        data.mkdir(parents=True)
        import_entries(env, data / "entries.jsonl", count, project)
    run([BACKSTORY, "sync"], env)
    launcher.install(env)
    row, settle = partial(Agent(env, project, [""]).row, event="SessionStart"), partial(timing.settle, env)
    try:
        _start_worker(env)
        row("", rounds=spaced(2, settle))  # the sync that a start requests makes the older sessions' profiles
        rows = [row(f"Brief, {count:,} entries", rounds=spaced(rounds, settle))]
        settle()
    finally:
        run([BACKSTORY, "worker", "stop"], env)
    name = f"Brief, {count:,} entries, no worker"
    rows.append(row(name, rounds=spaced(max(2, rounds // 2), settle), BACKSTORY_WORKER="off"))
    settle()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("entries", type=int, nargs="*", default=[10_000, 100_000], help="all in one project")
    parser.add_argument("--rounds", type=int, default=15, help="with the worker (default 15)")
    parser.add_argument("--data", type=Path, help="keeps the stores between runs")
    given = arguments(__doc__, parser)
    describe(logs_in(home := home_of(given)))
    with tempfile.TemporaryDirectory() as temporary:
        data = (given.data or Path(temporary)).resolve()
        made = (_rows(home, data / f"brief-{each}", each, given.rounds) for each in given.entries)
        table(timing.COLUMNS, [row for rows in made for row in rows])


if __name__ == "__main__":
    main()
