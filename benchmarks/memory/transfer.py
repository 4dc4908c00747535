"""Measure import and export as whole processes: python -m benchmarks.memory.transfer [ENTRIES ...]"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

PROGRAM = str(Path(sys.executable).with_name("backstory"))
NOTES = Path(__file__).parents[1] / "data" / "recall-dev" / "entries.jsonl"


def write_entries(path: Path, count: int) -> None:
    """Entries of 24 words with three cues, in 20 projects."""
    words = " ".join(json.loads(line)["text"] for line in NOTES.read_text("utf-8").splitlines()).split()
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            text, *cues = (" ".join(chance.choices(words, k=size)) for size in (24, 4, 4, 4))
            print(json.dumps({"text": text, "cues": cues, "cwd": f"{path.parent}/p{number % 20}"}), file=file)


def measured(home: Path, output: Path, *arguments: str) -> str:
    before, peak = os.times(), 0
    with output.open("wb") as out:
        env = {"HOME": str(home), "BACKSTORY_WORKER": "off"}
        child = psutil.Popen([PROGRAM, *arguments], env=env, stdout=out, stderr=subprocess.DEVNULL)
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            psutil.wait_procs([child], timeout=0.05)
    assert child.returncode == 0
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{seconds:.1f} s, {peak >> 20} MB"


def main() -> None:
    print("| Entries | Import | Export |\n|---|---|---|")
    for count in map(int, sys.argv[1:] or (10_000, 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            write_entries(home / "in.jsonl", count)
            imported = measured(home, home / "out.jsonl", "import", str(home / "in.jsonl"))
            exported = measured(home, home / "out.jsonl", "export")
            assert (home / "out.jsonl").read_bytes().count(b"\n") == count
            print(f"| {count:,} | {imported} | {exported} |")


if __name__ == "__main__":
    main()
