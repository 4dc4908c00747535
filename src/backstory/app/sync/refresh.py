"""A full sync: the logs, then what follows from them, then the hub."""

import time
from typing import NamedTuple

from backstory import log
from backstory.app.background import jobs, worker_link
from backstory.app.sync import hub, reading
from backstory.memory.noticing import notice
from backstory.model import Env
from backstory.store.database import Store, open_store
from backstory.system.locks import holding

# Claude Code often writes its last reply just after its Stop hook has run.
_SECOND_LOOK_SECONDS = 1.0


class Refreshed(NamedTuple):
    read: reading.Report
    exchanged: hub.Report


def refresh(store: Store, env: Env, progress: reading.Progress = lambda done, total: None) -> Refreshed:
    read = reading.sync(store, env, progress=progress)
    notice(store)
    exchanged = hub.exchange(store)
    if exchanged.restored:
        reading.sync(store, env, progress=progress)  # a relay has only its logs to fill the hub up from
    if exchanged.received:
        notice(store)
    worker_link.announce_entries(store.home)
    return Refreshed(read, exchanged)


def serve_requests(home: str, env: Env) -> None:
    """Syncs for the hooks until they ask no more, unless another process already does."""
    # Checked again after the lock is released, for a request whose process found it taken.
    while jobs.is_requested(home, "sync"):
        with holding(home, "background", wait=0) as held:
            if not held:
                return
            while jobs.take_request(home, "sync"):
                try:
                    with open_store(home, durable=False) as store:
                        reading.sync(store, env)
                        time.sleep(_SECOND_LOOK_SECONDS)
                        refresh(store, env)
                except Exception as error:  # nobody is there to be told
                    log.write(home, "error", "sync", log.cause(error))
