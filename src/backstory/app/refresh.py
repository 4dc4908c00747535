"""A full sync: the logs, then what an upgrade left to redo, then suggestions, then the hub."""

import gc
import os
import time
from typing import NamedTuple

from backstory import log
from backstory import settings as configuration
from backstory.app import upgrade
from backstory.app.background import jobs, turns, worker_link
from backstory.app.sync import hub, reading
from backstory.app.sync.backlog import Progress, Report, unseen
from backstory.memory.noticing import notice
from backstory.model import Env
from backstory.store.archive.profiles import outdated_among
from backstory.store.database import Store, open_store
from backstory.system.locks import holding

# Claude Code often writes its last reply just after its Stop hook has run.
_SECOND_LOOK_SECONDS = 1.0
# The user is not kept waiting for older sessions' profiles. The sync that an agent's start requests makes them.
_LATEST_SESSIONS, _PROFILED_TURNS = 100, 1000
_NOTICE_BYTES = 32 << 20


class Refreshed(NamedTuple):
    read: Report
    exchanged: hub.ExchangeReport


def refresh(store: Store, env: Env, progress: Progress = unseen) -> Refreshed:
    """Syncs, and finishes an upgrade however long that takes."""
    read = reading.sync(store, env, progress=_noticing(store, progress))
    for part, again in upgrade.steps(store, env):
        progress(part.done, max(part.total, 1))
        read = _combined(read, again) if again else read
    return Refreshed(read, _follow_up(store, env, progress))


def _noticing(store: Store, progress: Progress) -> Progress:
    """Progress that also looks for suggestions now and then, while other processes are still reading logs."""
    due = _NOTICE_BYTES

    def advance(done: int, total: int) -> None:
        nonlocal due
        progress(done, total)
        if done >= due:
            notice(store)
            due = done + max(_NOTICE_BYTES, total // 20)

    return advance


def _combined(first: Report, second: Report) -> Report:
    return Report(
        first.logs + second.logs,
        first.memory_files + second.memory_files,
        first.sessions + second.sessions,
        first.problems + second.problems,
    )


def _follow_up(
    store: Store, env: Env, progress: Progress = unseen, *, is_full: bool = True
) -> hub.ExchangeReport:
    """All that follows the reading of logs. Unless `is_full`, only the latest sessions can have changed."""
    notice(store, -1 if is_full else _LATEST_SESSIONS)
    exchanged = hub.exchange(store)
    if exchanged.restored:
        reading.sync(store, env, progress=progress)  # a relay has only its logs to fill the hub up from
    if exchanged.received:
        notice(store)
    if due := outdated_among(store, _LATEST_SESSIONS, _PROFILED_TURNS):
        from backstory.archive import profiles

        profiles.make(store, due)
    worker_link.announce_entries(store.home)
    return exchanged


def run_in_background() -> None:
    """The whole job of `backstory sync --background`."""
    serve_requests(configuration.backstory_home(os.environ), os.environ)
    gc.freeze()  # there is no use in collecting on the way out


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
                        _serve(store, env)
                except Exception as error:  # nobody is there to be told
                    log.write(home, "error", "sync", log.cause(error))
    _learn(home, env)  # with the lock released, so that a slow model holds up no sync


def _learn(home: str, env: Env) -> None:
    try:
        if (settings := configuration.of_home(home, env)).learn_daily_tokens:
            from backstory.app.learning import automatic

            automatic.learn_if_due(settings, env)
    except Exception as error:
        log.write(home, "error", "learn", log.cause(error))


def _serve(store: Store, env: Env) -> None:
    """Reads the logs of the turns that have ended. Now and then, or if asked to, it sees to the whole store."""
    ended = turns.take(store.home)
    is_full = not ended or turns.is_full_look_due(store.home)
    if is_full:
        from backstory.memory import stale

        with turns.full_look(store.home):
            reading.sync(store, env)
        stale.look_ahead(store)
    else:
        reading.sync(store, env, ended)
    time.sleep(_SECOND_LOOK_SECONDS)
    reading.sync(store, env, ended)
    for _ in upgrade.steps(store, env):
        if jobs.is_requested(store.home, "sync"):
            break  # new turns come first, and serving that request carries the upgrade on
    _follow_up(store, env, is_full=is_full)
    if is_full:
        from backstory.archive import profiles

        profiles.update(store)
