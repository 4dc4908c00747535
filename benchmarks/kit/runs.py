"""Timing whole processes on a HOME of logs, for the sync and search benchmarks."""

import argparse
import fcntl
import os
import platform
import random
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from backstory.agents import AGENTS
from benchmarks.kit import corpus
from benchmarks.kit.corpus_logs import ClaudeCode
from benchmarks.kit.corpus_text import Writer

BACKSTORY = str(Path(sys.executable).with_name("backstory"))
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


class Run(NamedTuple):
    seconds: float
    cpu: float  # with that of its children
    peak: int  # bytes resident in it and its children together, if asked for
    output: str


def arguments(description: str | None, parser: argparse.ArgumentParser | None = None) -> argparse.Namespace:
    parser = parser or argparse.ArgumentParser()
    parser.description = description
    parser.add_argument("--megabytes", type=int, default=600, help="of the generated corpus (default 600)")
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir()) / "corpus", help="keeps corpora"
    )
    parser.add_argument("--home", type=Path, help="a real HOME in place of a corpus; it is only read")
    parser.add_argument("--agentsview", type=Path, help="its program, to compare with (Linux only)")
    given = parser.parse_args()
    if given.agentsview:
        _leave_the_network()
    return given


def _leave_the_network() -> None:
    """Starts again in a network namespace that has only loopback."""
    if not os.environ.get("BENCHMARK_OFFLINE"):
        os.execvpe(
            "unshare",
            ["unshare", "-rn", sys.executable, *sys.orig_argv[1:]],
            os.environ | {"BENCHMARK_OFFLINE": "1"},
        )
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def home_of(given: argparse.Namespace) -> Path:
    return (
        given.home.resolve()
        if given.home
        else corpus.generate(given.cache / str(given.megabytes), given.megabytes)
    )


def logs_in(home: Path) -> list[Path]:
    return [Path(each.path) for agent in AGENTS for each in agent.layout.logs({"HOME": str(home)})]


def environment(home: Path, data: Path) -> dict[str, str]:
    """Both programs keep their data in `data`, and send nothing."""
    return {
        "HOME": str(home),
        "PATH": os.defpath,
        "BACKSTORY_HOME": str(data / "backstory"),
        "BACKSTORY_WORKER": "off",
        "AGENTSVIEW_DATA_DIR": str(data / "agentsview"),
        "AGENTSVIEW_NO_DAEMON": "1",
        "AGENTSVIEW_TELEMETRY_ENABLED": "0",
        "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
        "DO_NOT_TRACK": "1",
    }


def run(command: Sequence[object], env: dict[str, str], *, memory: bool = False) -> Run:
    peak, done = 0, threading.Event()

    def watch(root: psutil.Process) -> None:
        nonlocal peak
        while not done.wait(0.1):
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_info().rss for each in [root, *root.children(recursive=True)])
                )

    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
        )
        if memory:
            threading.Thread(target=watch, args=(psutil.Process(process.pid),)).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        done.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} failed: {errors.read().decode()}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, peak, output.read().decode())


def median(runs: Sequence[Run]) -> Run:
    """Of the times apart, with the highest peak."""
    seconds, cpu = (sorted(each)[len(runs) // 2] for each in list(zip(*runs, strict=True))[:2])
    return Run(seconds, cpu, max(each.peak for each in runs), runs[-1].output)


class Appender:
    """Goes on with a generated Claude Code session."""

    def __init__(self, log: Path, home: Path) -> None:
        # Unseeded: a store that is kept between runs would know seeded lines already.
        self._log, rng = log, random.Random()
        self._session = ClaudeCode(rng, Writer(rng), str(home), time.time(), Counter())
        self._session.id = log.stem

    def append(self, prompts: int) -> int:
        """Returns how many bytes this many prompts took, with their replies and tool calls."""
        lines = self._session.conversation(prompts, prompts * 5, prompts * 12)
        with self._log.open("ab") as file:
            return sum(file.write(line.encode()) for line in lines)


@contextmanager
def appending(home: Path) -> Iterator[Appender]:
    """To the largest Claude Code log of a generated corpus, which gets its size back afterwards."""
    size, log = max((each.stat().st_size, each) for each in (home / ".claude").rglob("*.jsonl"))
    try:
        yield Appender(log, home)
    finally:
        os.truncate(log, size)


def describe(logs: Sequence[Path]) -> None:
    size = sum(each.stat().st_size for each in logs)
    print(
        f"{size / 1e6:,.0f} MB in {len(logs):,} logs; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}\n"
    )


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(
        "\n".join("| " + " | ".join(row) + " |" for row in [header, ["---"] * len(header), *rows]) + "\n",
        flush=True,
    )
