"""Measure import and export as whole processes: python -m benchmarks.memory.transfer [ENTRIES ...] [--against SRC]"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.hooks import timing
from benchmarks.kit.runs import BACKSTORY, Run, environment, run, table

NOTES = Path(__file__).parents[1] / "data" / "recall-dev" / "entries.jsonl"


def write_entries(path: Path, count: int) -> None:
    """Entries of 24 words with three cues, in 20 projects. About half have some Chinese."""
    words = " ".join(json.loads(line)["text"] for line in NOTES.read_text("utf-8").splitlines()).split()
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text, *cues = (" ".join(chance.choices(words, k=size)) for size in (24, 4, 4, 4))
            print(json.dumps({"text": text, "cues": cues, "cwd": f"{path.parent}/p{number % 20}"}), file=file)


def _row(name: str, done: Run, bare: float) -> list[str]:
    seconds = [f"{each:.1f} s" for each in (done.seconds, done.cpu)]
    return [name, *seconds, f"{done.seconds / bare:,.0f}×", f"{done.peak >> 20} MB"]


def _meanwhile(file: Path, env: dict[str, str]) -> list[list[str]]:
    """Times a brief and a `remember`, both of which must write, in turns for as long as an import runs."""
    commands = {
        "Brief, no worker": ["recall", "--hook", "claude-code"],
        "`remember`": ["remember", "--force"],
    }
    timed: dict[str, list[tuple[float, bool]]] = {name: [] for name in commands}
    with subprocess.Popen([BACKSTORY, "import", file], env=env, stderr=subprocess.DEVNULL) as importing:
        while importing.poll() is None:
            for name, arguments in commands.items():
                unique, start = f"n{time.time_ns()}", time.perf_counter()
                payload = {"hook_event_name": "SessionStart", "session_id": unique, "cwd": str(file.parent)}
                done = subprocess.run(
                    [BACKSTORY, *arguments, *[unique] * (arguments[0] == "remember")],
                    input=json.dumps(payload).encode(),
                    env=env,
                    cwd=file.parent,
                    capture_output=True,
                    check=False,
                )
                timed[name].append((time.perf_counter() - start, bool(done.stdout) and not done.returncode))
            time.sleep(0.3)
    timing.settle(env)
    rows = []
    for name, runs in timed.items():
        seconds, answered = zip(*runs, strict=True)
        spans = (f"{each * 1e3:.0f} ms" for each in (statistics.median(seconds), max(seconds)))
        rows.append([name, f"{sum(answered)} of {len(runs)}", *spans])
    return rows


def measure(home: Path, count: int, against: Path | None) -> None:
    env, file = environment(home, home), home / "in.jsonl"
    write_entries(file, count)
    bare = statistics.median(run(timing.BARE, env).seconds for _ in range(21))
    imported = run([BACKSTORY, "import", file], env, memory=True)
    exported = run([BACKSTORY, "export"], env, memory=True)
    assert exported.output.count("\n") == count
    rows = [_row("Import", imported, bare), _row("Export", exported, bare)]
    if against:
        shutil.rmtree(env["BACKSTORY_HOME"])
        other = run([BACKSTORY, "import", file], env | {"PYTHONPATH": str(against.resolve())}, memory=True)
        rows.append(
            _row(f"Import by the other version, {other.seconds / imported.seconds:.1f}× as long", other, bare)
        )
    table(
        [f"{count:,} entries", "Time", "CPU", f"Ratio to a bare start of {bare * 1e3:.1f} ms", "Peak"], rows
    )
    shutil.rmtree(env["BACKSTORY_HOME"])
    table(["During an import", "Answered", "Median", "Longest"], _meanwhile(file, env))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument(
        "--against", type=Path, help="the `src` folder of another version, to import with too"
    )
    given = parser.parse_args()
    for count in given.entries:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), count, given.against)


if __name__ == "__main__":
    main()
