"""Measure redaction: python -m benchmarks.secrets.redaction [--show] [FOLDER of .json and .jsonl files ...]"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from backstory.text.secrets.cues import PATTERNS
from backstory.text.secrets.redact import redact, secret_spans

COLD = """
import json, sys, time, typing, backstory.text
start = time.process_time()
from backstory.text.secrets.redact import redact
redact(sys.argv[1])
print(time.process_time() - start)
"""


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def read(folder: Path) -> Iterator[str]:
    for path in sorted(folder.rglob("*.json*")):
        text = path.read_text("utf-8", "replace")
        for record in text.split("\n") if path.suffix == ".jsonl" else [text]:
            try:
                yield from strings(json.loads(record))
            except ValueError:
                yield record


def seconds(texts: list[str]) -> float:
    start = time.process_time()
    for text in texts:
        redact(text)
    return time.process_time() - start


def report_folder(folder: Path, show: bool) -> None:
    texts = list(read(folder))
    found = Counter(
        (text[max(0, start - 40) : start], text[start:end])
        for text in texts
        for start, end in secret_spans(text)
    )
    size = sum(map(len, texts)) / 1e6
    print(
        f"{folder}: {len(texts)} strings, {size:.1f} MB, {seconds(texts):.2f} s, {found.total()} redactions"
    )
    if show:
        for (before, value), count in found.most_common():
            print(f"  {count} x {before!r} -> {value[:60]!r}")


def report_pathological() -> None:
    """Each pattern's opening, repeated or followed by a run that never completes it."""
    rows = []
    for pattern in PATTERNS:
        sample = re.sub("[«»¦]", "", pattern.sample)
        opening = pattern.sample.split("«")[0].replace("¦", "")
        if opening in ("", "use "):
            opening = f"{pattern.cues.split()[0]}{'' if pattern.reading == 'key' else ' '}"
        for start, unit in (("", opening), ("", opening.split()[0]), (opening, "a"), (opening, " ")):
            small, large = (
                seconds([f"{sample} {start}{unit * (size // len(unit))}"]) for size in (10_000, 100_000)
            )
            rows.append((large, large / small, start + unit))
    growth = max((row[1] for row in rows if row[0] > 0.05), default=0)
    print(
        f"{len(rows)} pathological inputs of 100 kB; ten times the input takes at most {growth:.0f} times as long"
    )
    for large, ratio, unit in sorted(rows, reverse=True)[:3]:
        print(f"  {large:.2f} s (x{ratio:.0f}) {unit!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="list each redaction, secret included")
    arguments = parser.parse_args()
    for prompt in ("why does the build fail on main?", "the tests pass but the token cache key is stale"):
        runs = [float(subprocess.check_output([sys.executable, "-c", COLD, prompt])) for _ in range(5)]
        print(f"import and redact {prompt!r}: {sorted(runs)[2] * 1000:.1f} ms")
    for folder in arguments.folders:
        report_folder(folder, arguments.show)
    if not arguments.folders:
        report_pathological()


if __name__ == "__main__":
    main()
