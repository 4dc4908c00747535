"""Fuzz all that Backstory reads, with atheris: PYTHONPATH=tests python -m fuzzing.run [--seconds N] [TARGET ...]

Each target runs in a process of its own, on one core and in a scratch home. It goes on after a fault, and keeps
the first input for each place that failed. `--replay FILE` runs one such input again, with its traceback.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

from fuzzing.mutations import mutated

TARGETS = ("logs", "databases", "memory", "hooks", "queries", "imports", "editing", "settings")
MAX_INPUT_BYTES = 32_000
LIMITS = ("-timeout=20", "-rss_limit_mb=1024", f"-max_len={MAX_INPUT_BYTES}")


def run_target(name: str, seconds: int, seed: int, findings: Path) -> None:
    """An input is the name of a sample, a newline, and what stands in the sample's place."""
    import atheris

    with atheris.instrument_imports(include=["backstory"]):
        from fuzzing import targets

        targets.import_everything()
    home, rng = Path(os.environ["HOME"]), random.Random(seed)
    target = targets.prepared(name, home / "user")
    (corpus := home / "corpus").mkdir()
    for number, (sample, data) in enumerate(target.seeds):
        (corpus / str(number)).write_bytes(f"{sample}\n".encode() + data)
    deadline, runs, samples = time.process_time() + seconds, 0, dict(target.seeds)

    def mutate(data: bytes, most: int, _seed: int) -> bytes:
        sample, _, body = data.partition(b"\n")
        return (sample + b"\n" + mutated(body, rng, atheris.Mutate))[:most]

    def one(data: bytes) -> None:
        nonlocal runs
        sample, _, body = data.partition(b"\n")
        if (sample := sample.decode(errors="replace")) not in samples:
            return
        runs += 1
        try:
            target.run(sample, body)
        except Exception as error:
            if not (kept := findings / f"{name}-{_place(error)}").exists():
                kept.write_bytes(data)
        if time.process_time() > deadline:
            print(json.dumps({"seeds": len(target.seeds), "runs": runs}), flush=True)
            os._exit(0)  # libFuzzer's own limit counts wall time, which other programs use too

    options = [f"-seed={seed}", f"-artifact_prefix={findings}/{name}-", "-cross_over=0", "-len_control=0"]
    atheris.Setup([name, *LIMITS, *options, str(corpus)], one, custom_mutator=mutate)
    atheris.Fuzz()


def _place(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    last = next((each for each in reversed(frames) if "/backstory/" in each.filename), frames[-1])
    return f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}"


def replay(path: Path) -> None:
    from fuzzing import targets

    sample, _, body = path.read_bytes().partition(b"\n")
    with tempfile.TemporaryDirectory() as home:
        targets.prepared(path.name.partition("-")[0], Path(home)).run(sample.decode(), body)


def _row(name: str, seconds: int, seed: int, findings: Path) -> bool:
    call = f"run_target({name!r}, {seconds}, {seed}, Path({str(findings)!r}))"
    with tempfile.TemporaryDirectory() as home:
        done = subprocess.run(
            [sys.executable, "-c", f"from fuzzing.run import *; {call}"],
            env={"HOME": home, "PATH": home, "PYTHONPATH": str(Path(__file__).parents[1])},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    if done.returncode:  # a crash, a hang or too much memory
        print(f"{name} was stopped:\n{done.stderr[-3000:]}", file=sys.stderr)
        return False
    counts, edges = json.loads(done.stdout), re.findall(r"cov: (\d+)", done.stderr) or ["0"]
    faults = len(list(findings.glob(f"{name}-*")))
    print(
        f"| `{name}` | {counts['seeds']} | {counts['runs']:,} | {int(edges[-1]):,} | {faults} |", flush=True
    )
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; by default all"
    )
    parser.add_argument("--seconds", type=int, default=60, help="of processor time, for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--replay", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    if arguments.replay:
        replay(arguments.replay)
        return
    findings = Path(tempfile.mkdtemp(prefix="backstory-findings-"))
    print("| Target | Seeds | Inputs | Edges reached | Faults |\n|---|--:|--:|--:|--:|")
    clean = [_row(name, arguments.seconds, arguments.seed, findings) for name in arguments.targets or TARGETS]
    if not all(clean):
        sys.exit(f"The inputs that failed are in {findings}.")
    findings.rmdir()


if __name__ == "__main__":
    main()
