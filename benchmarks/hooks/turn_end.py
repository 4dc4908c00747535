"""Measure the sync at the end of a turn, among many logs: python -m benchmarks.hooks.turn_end [--logs 50000]"""

import argparse
import ctypes
import json
import os
import random
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from backstory.app.background import turns
from backstory.app.connect import launcher
from backstory.store import database
from benchmarks.hooks import timing
from benchmarks.kit.corpus_logs import ClaudeCode, Codex
from benchmarks.kit.corpus_text import Writer
from benchmarks.kit.runs import BACKSTORY, Appender, describe, environment, logs_in, run, table

_PROJECTS, _CODEX_EVERY, _YEAR = 100, 6, 365 * 86_400
_PROMPTS_BEFORE = 10  # in the session that goes on
_SET_CHILD_SUBREAPER = 36


def _write_logs(home: Path, count: int) -> None:
    """Sessions of one prompt and one reply, over a year."""
    rng = random.Random(1)
    writer = Writer(rng)
    for left in range(count, 0, -1):
        (project := home / "code" / f"p{left % _PROJECTS}").mkdir(parents=True, exist_ok=True)
        kind = ClaudeCode if left % _CODEX_EVERY else Codex
        log = kind(rng, writer, str(project), time.time() - _YEAR * left / count, Counter())
        (path := home / log.path()).parent.mkdir(parents=True, exist_ok=True)
        lines = [*log.opening(), *log.prompt(writer.prose(80)), *log.reply(writer.prose(120))]
        path.write_text("".join(lines), encoding="utf-8")


def _cpu(command: list[str], payload: dict, env: dict[str, str]) -> tuple[float, float]:
    """The processor time of a command, and that of the detached processes that it starts."""
    before = _of_children()
    subprocess.run(command, input=json.dumps(payload).encode(), env=env, capture_output=True, check=True)
    between = _of_children()
    with suppress(ChildProcessError):
        while os.wait():
            pass
    return between - before, _of_children() - between


def _of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _steps(env: dict[str, str]) -> int:
    with database.open_for_reading(env["BACKSTORY_HOME"]) as store:
        return store.value("SELECT sum(steps) FROM sessions")


def _project_of(log: Path) -> Path:
    return Path(json.loads(log.read_bytes().splitlines()[1])["cwd"])


def _row(name: str, env: dict[str, str], log: Path, rounds: int, *, is_full: bool = False) -> list[str]:
    """Each round is a turn of one prompt, five replies and twelve tool calls."""
    project = _project_of(log)
    payload = {
        "hook_event_name": "Stop",
        "session_id": log.stem,
        "cwd": str(project),
        "transcript_path": str(log),
    }
    hook, appender = shlex.split(launcher.launcher(env).hook("claude-code")), Appender(log, project)
    bare, spent = [], []
    for _ in range(rounds):
        if is_full:
            turns.want_full_look(env["BACKSTORY_HOME"])
        steps = _steps(env)
        appender.append(1)
        bare += [_cpu(timing.BARE, {}, env)[0] for _ in range(5)]
        spent.append(_cpu(hook, payload, env))
        assert _steps(env) > steps, "the turn was not read"
    start, own, sync = (statistics.median(each) for each in (bare, *zip(*spent, strict=True)))
    cells = (f"{each * 1e3:.0f} ms, {each / start:.1f}×" for each in (sync, own))
    return [name, str(rounds), f"{start * 1e3:.1f} ms", *cells]


def measure(folder: Path, count: int, rounds: int) -> None:
    home = folder / "home"
    if not home.exists():
        _write_logs(home, count)
    env, logs = environment(home, folder), logs_in(home)
    describe(logs)
    run([BACKSTORY, "sync"], env)
    launcher.install(env)
    # The smallest has not gone on in an earlier run.
    log = min((each for each in logs if ".claude" in each.parts), key=lambda each: each.stat().st_size)
    Appender(log, _project_of(log)).append(_PROMPTS_BEFORE)
    ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1)  # Linux then makes detached processes our children
    _row("", env, log, 1, is_full=True)  # makes the profiles that `sync` left to the background
    rows = [
        _row("End of a turn", env, log, rounds),
        _row("End of a turn, when all logs are due to be listed", env, log, 3, is_full=True),
    ]
    table(["Processor time", "Runs", "Bare start", "Sync", "Its hook, no worker"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=50_000, help="in 100 projects (default 50,000)")
    parser.add_argument("--rounds", type=int, default=11, help="turns (default 11)")
    parser.add_argument("--data", type=Path, help="keeps the logs and the store between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        measure((given.data or Path(temporary)).resolve() / f"logs-{given.logs}", given.logs, given.rounds)


if __name__ == "__main__":
    main()
