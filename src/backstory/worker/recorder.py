"""Writing the ledger on a thread of its own, so that no prompt waits while a sync holds the store."""

import threading
from collections.abc import Sequence

from backstory import log
from backstory.model import Recall
from backstory.recall import ledger
from backstory.store.database import open_store


class Recorder:
    """A queue of recalls, and the thread that stores them."""

    def __init__(self, home: str) -> None:
        self._home = home
        self._changed = threading.Condition()
        self._closed = False
        self.unwritten: tuple[Recall, ...] = ()  # each stays here until it is committed
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def add(self, recalls: Sequence[Recall]) -> None:
        with self._changed:
            self.unwritten += tuple(recalls)
            self._changed.notify()

    def close(self) -> None:
        """Waits until every queued recall is stored."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        with open_store(self._home, durable=False) as store:
            while batch := self._next():
                try:
                    ledger.record(store, batch)
                except Exception as error:  # a full disk, say; later recalls may fare better
                    log.write(self._home, "error", "worker", f"Recalls went unrecorded: {log.cause(error)}")
                with self._changed:
                    self.unwritten = self.unwritten[len(batch) :]

    def _next(self) -> tuple[Recall, ...]:
        with self._changed:
            self._changed.wait_for(lambda: self.unwritten or self._closed)
            return self.unwritten
