"""Checking the replay against the hook command that agents run: the launcher, and the worker behind it."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from difflib import unified_diff
from pathlib import Path

from benchmarks.history.engine import Engine
from benchmarks.history.labels import History
from benchmarks.history.replay import Command, Measure, Options, replay
from benchmarks.history.replies import Reply
from benchmarks.history.timeline import Hook

_WORKER_SECONDS = 60
_RANDOM_ID = re.compile(r"\b(rcl|ent|sug)_[0-9a-f]+")
# The one change to the launcher: its Python reads the replay's clock from a file.
_FIRST_LINE = "import sys\n"
_WITH_CLOCK = 'import sys, time\ntime.time_ns = lambda: int(open("{path}").read())\n'


def differences(history: History, measure: Measure, options: Options) -> tuple[list[Reply], list[str]]:
    """Replays a history both ways. Returns the command's replies, and a diff for each that is not the same."""
    ours = replay(history, measure, options)
    theirs = replay(history, measure, options._replace(command=_installed))
    return theirs, [
        "\n".join(
            unified_diff(_gist(one), _gist(other), "in process", "installed", one.hook.prompt.id, lineterm="")
        )
        for one, other in zip(ours, theirs, strict=True)
        if _gist(one) != _gist(other)
    ]


def _gist(reply: Reply) -> list[str]:
    return [*_RANDOM_ID.sub(r"\1", reply.text).splitlines(), *reply.sessions, *reply.entries]


@contextmanager
def _installed(engine: Engine) -> Iterator[Command]:
    launcher, clock = engine.install_launcher(), engine.scratch.home / "clock"
    script = launcher.read_text()
    if _FIRST_LINE not in script:
        raise RuntimeError("The launcher has changed, so the replay cannot set its clock.")
    launcher.write_text(script.replace(_FIRST_LINE, _WITH_CLOCK.format(path=clock), 1))

    def set_clock() -> None:
        clock.with_suffix(".new").write_text(str(time.time_ns()))
        clock.with_suffix(".new").replace(clock)

    def send(hook: Hook) -> str:
        set_clock()
        command, payload = [launcher, "recall", "--hook", hook.prompt.agent], engine.scratch.payload(hook)
        return subprocess.run(
            command, input=payload, env=engine.env, capture_output=True, check=True
        ).stdout.decode()

    set_clock()
    with engine.without_background_sync(), _worker(engine, launcher) if engine.meaning else nullcontext():
        yield send


@contextmanager
def _worker(engine: Engine, launcher: Path) -> Iterator[None]:
    with subprocess.Popen([launcher, "worker", "run"], env=engine.env) as worker:
        try:
            deadline = time.monotonic() + _WORKER_SECONDS
            while not engine.is_worker_ready():
                if worker.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("The worker did not load the model.")
                time.sleep(0.1)
            yield
        finally:
            worker.terminate()
