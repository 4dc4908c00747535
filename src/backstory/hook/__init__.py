"""What agents run. It passes the payload to the worker, and imports the engine only when none answers.

Whatever is broken, it exits 0 within its deadline, having printed a whole reply or nothing.
"""

import _thread
import os
import sys
import time

from backstory.app.background import worker_link

_MAX_PAYLOAD_BYTES = 16 << 20
_WORKER_SECONDS = 0.3
_FIRST_DEADLINE_SECONDS = 6.0  # until the settings are read, which can only raise it


class _Watchdog:
    def __init__(self, agent: str) -> None:
        self.seconds = _FIRST_DEADLINE_SECONDS
        self.printing = _thread.allocate_lock()
        _thread.start_new_thread(self._watch, (agent, time.monotonic()))

    def _watch(self, agent: str, start: float) -> None:
        while (left := start + self.seconds - time.monotonic()) > 0:
            time.sleep(left)
        self.printing.acquire(timeout=0.2)
        _leave(agent, TimeoutError(f"The hook gave up after {self.seconds:g} seconds."))

    def print(self, reply: str) -> None:
        with self.printing:
            sys.stdout.buffer.write(reply.encode("utf-8", "replace"))
            sys.stdout.buffer.flush()


def run(arguments: list[str]) -> None:
    words = [word for each in arguments for word in each.split("=", 1)]
    agent = "".join(words[words.index("--hook") + 1 :][:1]).lower()
    try:
        if not (agent.isascii() and agent.replace("-", "").replace("_", "").isalnum() and len(agent) <= 40):
            agent = "hook"
            raise OSError("--hook needs an agent's name, of letters, digits and dashes.")
        watchdog = _Watchdog(agent)
        data = sys.stdin.buffer.read(_MAX_PAYLOAD_BYTES + 1)
        if len(data) > _MAX_PAYLOAD_BYTES:
            raise OSError(f"The hook's payload is over {_MAX_PAYLOAD_BYTES >> 20} MiB.")
        if not _ask_worker(agent, data, watchdog):
            from backstory.hook.in_process import answer

            answer(agent, data, watchdog)
    except BaseException as error:
        _leave(agent, error)
    os._exit(0)  # tearing down the interpreter would only keep the agent waiting


def _home() -> str:
    if os.path.isabs(home := os.environ.get("BACKSTORY_HOME", "")):  # as the launcher sets it
        return home
    from backstory.settings import backstory_home

    return backstory_home(os.environ)


def _ask_worker(agent: str, data: bytes, watchdog: _Watchdog) -> bool:
    try:
        link = worker_link.connect(_home(), _WORKER_SECONDS)
        worker_link.send(link, (worker_link.version(), "hook", (agent, data, dict(os.environ))))
        answered = worker_link.receive(link)
    except OSError:
        return False
    if not isinstance(answered, tuple):
        return False
    reply, wants_sync = answered
    watchdog.print(reply)
    worker_link.send(link, True)  # only now is the recall recorded
    if wants_sync:
        from backstory.app.background import jobs

        jobs.request(_home(), os.environ, "sync")
    return True


def _leave(agent: str, error: BaseException) -> None:
    try:
        from backstory import log

        log.write(_home(), "error", agent, log.cause(error))
    finally:
        os._exit(0)
