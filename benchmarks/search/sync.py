"""Measure the first sync and later appends.

python -m benchmarks.search.sync [--megabytes 6000 | --one-log | --home DIR]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.kit import corpus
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

_PLAIN = """
import json, sys
for path in open(sys.argv[1], encoding="utf-8").read().splitlines():
    for line in open(path, "rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""
_ONE_LOG_MEGABYTES = 2000


def _row(name: str, measured: Run, plain: Run, store: Path | None, log_bytes: int) -> list[str]:
    stored = sum(each.stat().st_size for each in store.rglob("*") if each.is_file()) if store else 0
    return [
        name,
        f"{measured.seconds:.1f} s",
        f"{measured.seconds / plain.seconds:.2f}×",
        f"{measured.cpu:.1f} s ({measured.cpu / plain.cpu:.2f}×)",
        f"{measured.peak / 1e6:.0f} MB",
        f"{stored / 1e6:,.0f} MB ({stored / log_bytes:.1%})" if store else "",
    ]


def first_sync(home: Path, data: Path, rounds: int, agentsview: Path | None) -> None:
    logs, env = logs_in(home), environment(home, data)
    describe(logs)
    for path in logs:  # so that nobody is the first to fetch them from the disk
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
    (data / "logs").write_text("\n".join(str(each) for each in logs if each.suffix == ".jsonl"), "utf-8")
    plains, syncs = [], []
    for _ in range(rounds):
        shutil.rmtree(data / "backstory", ignore_errors=True)
        plains.append(run([sys.executable, "-I", "-c", _PLAIN, data / "logs"], env, memory=True))
        syncs.append(run([BACKSTORY, "sync"], env, memory=True))
    plain, size = median(plains), sum(each.stat().st_size for each in logs)
    rows = [
        _row("`json.loads` on each line", plain, plain, None, size),
        _row("**`backstory sync`**", median(syncs), plain, data / "backstory", size),
    ]
    if agentsview:
        theirs = run([agentsview, "sync"], env, memory=True)
        rows.append(_row("`agentsview sync`", theirs, plain, data / "agentsview", size))
    table(["First sync", "Time", "Ratio", "CPU", "Peak memory", "Store (of log bytes)"], rows)


def appends(home: Path, data: Path) -> None:
    rows = []
    with appending(home) as appender:
        for prompts in (0, 1, 10, 100):
            sizes, runs = [], []
            for _ in range(5):
                sizes.append(appender.append(prompts) if prompts else 0)
                runs.append(run([BACKSTORY, "sync"], environment(home, data)))
            took = median(runs)
            rows.append(
                [
                    f"{sorted(sizes)[2] / 1e6:.1f} MB",
                    f"{took.seconds * 1e3:.0f} ms",
                    f"{took.cpu * 1e3:.0f} ms",
                ]
            )
    table(["Appended to the largest log", "`backstory sync`", "CPU"], rows)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--one-log", action="store_true", help="a single log of 2 GB")
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown (default 3)")
    given = arguments(__doc__, parser)
    if given.one_log:
        home = corpus.generate(given.cache / "one-log", _ONE_LOG_MEGABYTES, one_log=True)
    else:
        home = home_of(given)
    with tempfile.TemporaryDirectory() as data:
        first_sync(home, Path(data), given.rounds, given.agentsview)
        if not given.home:
            appends(home, Path(data))


if __name__ == "__main__":
    main()
