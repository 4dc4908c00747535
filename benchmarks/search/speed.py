"""Measure `backstory search --global`, start to exit.

python -m benchmarks.search.speed [--megabytes 6000 | --home DIR]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from benchmarks.kit.runs import (
    BACKSTORY,
    Run,
    appending,
    arguments,
    describe,
    environment,
    home_of,
    logs_in,
    median,
    run,
    table,
)

_KEYWORDS = "cache invalidation"
_QUERIES = {
    "One word": ["deadlock"],
    "Two keywords": [_KEYWORDS],
    "A question": ["Last time, how did we fix the deadlock in the migration?"],
    "A question of common words": ["Why does the test fail when we run the build after the config change?"],
    "A very common word": ["test"],
    "A quoted phrase": ['"lock timeout"'],
    "A misspelling": ["deadlokc"],
    "Chinese": ["死锁"],
    "A file": ["--file", "cache.py"],
    "Nothing found": ["qzxwvy"],
}
_BARE = [sys.executable, "-I", "-c", "pass"]


def _search(words: list[str]) -> list[str]:
    return [BACKSTORY, "search", "--global", "--json", *words]


def _row(name: str, runs: list[Run], bare: Run) -> list[str]:
    took = median(runs)
    answer = json.loads(took.output)
    return [
        name,
        f"{took.seconds * 1e3:.0f} ms",
        f"{took.seconds / bare.seconds:.1f}×",
        f"{took.cpu * 1e3:.0f} ms",
        f"{took.cpu / bare.cpu:.1f}×",
        str(len(answer.get("sessions") or answer.get("matches") or ())),
    ]


@contextmanager
def _daemon(agentsview: Path, env: dict[str, str]) -> Iterator[dict[str, str]]:
    """agentsview searches only through its server."""
    run([agentsview, "sync"], env)
    env = {name: value for name, value in env.items() if name != "AGENTSVIEW_NO_DAEMON"}
    try:
        run([agentsview, "daemon", "start"], env)
        run([agentsview, "sync"], env)  # waits for the server's own first sync
        yield env
    finally:
        run([agentsview, "daemon", "stop"], env)


def measure(home: Path, data: Path, given: argparse.Namespace) -> None:
    env = environment(home, data)
    describe(logs_in(home))
    run([BACKSTORY, "sync"], env)
    bare: list[Run] = []
    runs: dict[str, list[Run]] = {}
    # In turns, so that a busy moment slows all alike.
    for _ in range(given.rounds):
        for name, words in _QUERIES.items():
            bare.append(run(_BARE, env))
            runs.setdefault(f"{name}: `{' '.join(words)}`", []).append(run(_search(words), env))
    with nullcontext() if given.home else appending(home) as appender:
        for _ in range(given.rounds if appender else 0):
            appender.append(1)
            runs.setdefault("Two keywords, with new log lines to read first", []).append(
                run(_search([_KEYWORDS]), env)
            )
    if given.agentsview:
        with _daemon(given.agentsview, env) as served:
            for name, flags in (("its default", []), ("`--fts`", ["--fts"])):
                command = [
                    given.agentsview,
                    "session",
                    "search",
                    _KEYWORDS,
                    "--limit",
                    "10",
                    "--json",
                    *flags,
                ]
                runs[f"agentsview, two keywords, {name}; CPU is its client's"] = [
                    run(command, served) for _ in range(5)
                ]
    start = median(bare)
    rows = [
        ["`python -I -c pass`", f"{start.seconds * 1e3:.1f} ms", "1×", f"{start.cpu * 1e3:.1f} ms", "1×", ""]
    ]
    rows += [_row(name, each, start) for name, each in runs.items()]
    table(["Search", "Time", "Ratio", "CPU", "CPU ratio", "Results"], rows)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--rounds", type=int, default=11, help="the median of this many is shown (default 11)"
    )
    parser.add_argument(
        "--data", type=Path, help="keeps the stores between runs (default: a temporary folder)"
    )
    given = arguments(__doc__, parser)
    with tempfile.TemporaryDirectory() as data:
        measure(home_of(given), given.data or Path(data), given)


if __name__ == "__main__":
    main()
