"""Following the agents' logs while the UI is open, since an agent that is not connected asks for no sync."""

import math
import threading
import time
from typing import Literal, NamedTuple

from backstory import log
from backstory.app.background import jobs
from backstory.app.sync.backlog import Backlog, backlog
from backstory.errors import BackstoryError
from backstory.model import Env
from backstory.store.archive import sources
from backstory.store.database import Store, open_for_reading
from backstory.store.listings import browsing
from backstory.system.locks import is_held
from backstory.text import times

_PAUSE_SECONDS = 1.0
# Listing a very large history takes a while, so the pause grows to this many times that.
_PAUSE_FACTOR = 30
# A working agent writes all the time, and every sync is a process. One that read nothing is tried later still.
_GAP_SECONDS, _RETRY_SECONDS = 5, 60
# With fewer logs waiting than this, the counts are about right and the reading is soon over.
_MANY_LOGS = 20


class Freshness(NamedTuple):
    """How far the store was behind the logs, when they were last looked at."""

    state: Literal["current", "reading", "behind"]
    at: int
    revision: int = 0  # changes whenever a session does
    done: int = 0  # of the logs that the present reading has to read
    total: int = 0
    is_long: bool = False  # so much is still to read that counts and lists would mislead
    unreadable: int = 0  # logs that are tried again only when they change
    cause: str = ""  # why it is behind


class Follower:
    """Requests a background sync whenever a log has changed. Progress is told from the store, whoever reads."""

    def __init__(self, home: str, env: Env) -> None:
        self._home, self._env = home, env
        self._requested: Backlog | None = None
        self._requested_at = -math.inf
        self.freshness = Freshness("current", times.now())

    def run(self, stopped: threading.Event) -> None:
        pause = _PAUSE_SECONDS
        while not stopped.wait(pause):
            began = time.thread_time()
            self.look()
            pause = max(_PAUSE_SECONDS, _PAUSE_FACTOR * (time.thread_time() - began))

    def look(self) -> None:
        try:
            with open_for_reading(self._home) as store:
                self.freshness = self._compared(store)
        except Exception as error:  # were the thread to end, the pages would claim for ever to be up to date
            self.freshness = Freshness("behind", times.now(), self.freshness.revision, cause=log.cause(error))

    def _compared(self, store: Store) -> Freshness:
        # Asked first: a sync that ends during this look must not seem to have left its logs unread.
        is_syncing = not jobs.is_idle(self._home) or is_held(self._home, "sync")
        new, before = backlog(store, self._env), self.freshness
        unreadable = sum(each.failed and each.kind == "log" for each in sources.troubled(store))
        now = Freshness("current", times.now(), browsing.revision(store), unreadable=unreadable)
        has_changed = new != self._requested
        gap = _GAP_SECONDS if has_changed else _RETRY_SECONDS
        if is_due := any(new) and time.monotonic() >= self._requested_at + gap:
            self._request(new)
        if not (waiting := len(new.logs)):
            return now
        if not (has_changed or is_due or is_syncing):
            return now._replace(state="behind", cause="`backstory sync` says why.")
        total = max(waiting, before.total)
        # Once all logs were met, the reading is over for the pages, though a busy agent's log is always ahead.
        is_long = waiting >= _MANY_LOGS or (
            (before.is_long or not sources.count(store, "log"))
            and not all(sources.get(store, sources.name(source.path)) for _, source in new.logs)
        )
        return now._replace(state="reading", done=total - waiting, total=total, is_long=is_long)

    def _request(self, new: Backlog) -> None:
        with open_for_reading(self._home, create=True) as store:
            if not store.writable:
                raise BackstoryError("The store cannot be written here.")
        # A sync under way takes the request when it has finished.
        if not (jobs.is_requested(self._home, "sync") and is_held(self._home, "background")):
            jobs.request(self._home, self._env, "sync")
        self._requested, self._requested_at = new, time.monotonic()
