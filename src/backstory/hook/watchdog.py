"""The hook's deadline and its quiet exit. Every prompt loads this, so it imports only what is built in."""

import _thread
import os
import sys
import time

from backstory.system import IS_WINDOWS

_FIRST_DEADLINE_SECONDS = 6.0  # until the settings are read, which can only raise it


class Watchdog:
    """Ends the process after `seconds`, but not in the middle of printing a reply."""

    def __init__(self, agent: str) -> None:
        self.seconds = _FIRST_DEADLINE_SECONDS
        self._printing = _thread.allocate_lock()
        _thread.start_new_thread(self._watch, (agent, time.monotonic()))

    def _watch(self, agent: str, start: float) -> None:
        while (left := start + self.seconds - time.monotonic()) > 0:
            time.sleep(left)
        self._printing.acquire(timeout=0.2)
        give_up(agent, TimeoutError(f"The hook gave up after {self.seconds:g} seconds."))

    def print(self, reply: str) -> None:
        with self._printing:
            sys.stdout.buffer.write(in_ascii(reply) if IS_WINDOWS else reply.encode("utf-8", "replace"))
            sys.stdout.buffer.flush()


def in_ascii(reply: str) -> bytes:
    """The same JSON with escapes for all other characters, since PowerShell may recode what a program prints."""
    data = reply.encode("utf-16-be", "replace")
    units = map(int.from_bytes, zip(data[::2], data[1::2], strict=True))
    return b"".join(b"%c" % unit if unit < 0x80 else b"\\u%04x" % unit for unit in units)


def give_up(agent: str, error: BaseException) -> None:
    """Logs the error if it can, and exits with 0."""
    try:
        from backstory import log

        log.write(home(), "error", agent, log.cause(error))
    finally:
        os._exit(0)


def home() -> str:
    """Backstory's home, without importing the settings when the launcher has named it."""
    if os.path.isabs(named := os.environ.get("BACKSTORY_HOME", "")):
        return named
    from backstory.settings import backstory_home

    return backstory_home(os.environ)
