"""Timing the installed hook command against bare starts of Python."""

import json
import random
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

from backstory.app.background import jobs
from backstory.app.connect import launcher

COLUMNS = ["Hook", "Runs", "Spoke", "Bare start", "Median", "Ratio", "p95 ratio"]

BARE = [sys.executable, "-I", "-c", "pass"]
_PROMPTS_A_SESSION = 10
_DEEDS = (
    "git add -A && git commit -m 'Add the export'",
    "npm run build 2>&1 | tail",
    "docker compose up -d",
    "cargo check",
    "uv run pytest tests/test_orders.py",
)
_FAILURE = "Exit code 2\n" + "Compiling part v0.1.0\n" * 20 + "error: linker okapi not found in the toolchain"


class Agent:
    """Runs hooks in turns with bare starts, so that a busy moment slows both alike."""

    def __init__(self, env: dict[str, str], project: Path, prompts: Sequence[str]) -> None:
        self._env, self._project, self._calls = env, project, 0
        self._run = time.time_ns()  # a store that is kept knows the sessions of earlier runs
        self._command = shlex.split(launcher.launcher(env).hook("claude-code"))
        self._prompts = cycle(random.Random(0).sample(prompts, len(prompts)))

    def row(
        self, name: str, event: str, rounds: Iterator[object], *, acts: bool = False, **settings: str
    ) -> list[str]:
        """With `acts`, a tool call does something that entries could be about. Otherwise it only looks around."""
        bare, hook, spoke = [], [], 0
        for _ in rounds:
            self._calls += 1
            session = f"{event}-{self._run}-{self._calls // (_PROMPTS_A_SESSION if event == 'UserPromptSubmit' else 1)}"
            payload = {"hook_event_name": event, "session_id": session, "cwd": str(self._project)}
            payload |= {
                "tool_name": "Bash",
                "tool_input": {"command": f"cd src && git log -{self._calls} | head"},
            }
            if acts:
                payload |= {"tool_input": {"command": _DEEDS[self._calls % len(_DEEDS)]}}
            if event == "PostToolUseFailure":
                payload |= {"tool_input": {"command": "make build"}, "error": _FAILURE}
            bare.append(self._timed(BARE, {}, settings)[0])
            seconds, reply = self._timed(self._command, payload | {"prompt": next(self._prompts)}, settings)
            hook.append(seconds)
            spoke += bool(reply)
        start, median = statistics.median(bare), statistics.median(hook)
        p95 = statistics.quantiles(hook, n=20, method="inclusive")[-1]
        times = [f"{each * 1e3:.1f} ms" for each in (start, median)]
        return [name, f"{len(hook)}", f"{spoke}", *times, f"{median / start:.2f}×", f"{p95 / start:.2f}×"]

    def _timed(self, command: list[str], payload: dict, settings: dict[str, str]) -> tuple[float, bytes]:
        data, start = json.dumps(payload).encode(), time.perf_counter()
        done = subprocess.run(command, input=data, env=self._env | settings, capture_output=True, check=True)
        return time.perf_counter() - start, done.stdout


def spaced(count: int, pause: Callable[[], object] = lambda: time.sleep(0.02)) -> Iterator[None]:
    for _ in range(count):
        pause()
        yield


def settle(env: dict[str, str]) -> None:
    """Waits for the background work that a hook started."""
    while not jobs.is_idle(env["BACKSTORY_HOME"]):
        time.sleep(0.05)
    time.sleep(0.2)
