"""Starting and stopping the worker, and reading its state."""

import os
import time
from typing import Any, NamedTuple

from backstory import log
from backstory.app.background import jobs, worker_link
from backstory.errors import BackstoryError
from backstory.model import Env
from backstory.settings import Settings
from backstory.system.locks import holding, is_held
from backstory.text.embedding import model_folder

_START_SECONDS = 30
_SETTLING_SECONDS = 4


class WorkerState(NamedTuple):
    pid: int
    busy: bool  # loading the model, or embedding entries
    model: bool  # whether it has the model
    error: str | None


def state(home: str, request: str = "status") -> WorkerState | None:
    reply: Any = worker_link.request(home, request)
    return WorkerState(**reply) if reply else None


def settled_state(home: str) -> WorkerState | None:
    """The worker's state, after a short wait for one that is starting or ending; None if none runs."""
    deadline = time.monotonic() + _SETTLING_SECONDS
    while not (now := state(home)) and is_held(home, "worker") and time.monotonic() < deadline:
        time.sleep(0.1)
    return now


def failed_to_start(home: str) -> bool:
    return jobs.is_stale(home, "worker")


def start(home: str, env: Env) -> WorkerState:
    """Starts the worker unless it runs, and returns its state once all entries are embedded."""
    os.makedirs(home, mode=0o700, exist_ok=True)
    if not state(home, "refresh"):
        jobs.start(home, env, "worker")
    deadline = time.monotonic() + _START_SECONDS
    while not (now := state(home)) or now.busy:
        if now:
            deadline = time.monotonic() + _START_SECONDS
        elif time.monotonic() > deadline:
            _, cause = log.last_errors(home).get("worker", ("", "It left no cause in the log."))
            raise BackstoryError(f"The worker does not answer. {cause}")
        time.sleep(0.1)
    return now


def stop(home: str) -> bool:
    """Stops the worker and waits until its recalls are stored; returns whether one was running."""
    if not is_held(home, "worker"):
        return False
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:  # one that is just starting does not listen yet
        worker_link.request(home, "stop")
        with holding(home, "worker", wait=0.5) as ended:
            if ended:
                return True
    raise BackstoryError("The worker does not stop. End the process that runs `backstory worker run`.")


class WorkerSummary(NamedTuple):
    enabled: bool
    running: bool
    pid: int | None
    model: str | None  # its folder
    embedding: bool

    @property
    def sentence(self) -> str:
        if not self.enabled:
            return "off, so prompts are matched on words alone"
        process = (
            f"running (process {self.pid})" if self.running else "not running; the next session starts it"
        )
        if not self.model:
            return (
                f"{process}; no model, so prompts are matched on words alone. Run `backstory worker start`."
            )
        return f"{process}{', embedding entries' if self.embedding else ''}; the model is in {self.model}"


def summary(settings: Settings) -> WorkerSummary:
    now = state(settings.home)
    return WorkerSummary(
        settings.worker, bool(now), now.pid if now else None, model_folder(settings), bool(now and now.busy)
    )
