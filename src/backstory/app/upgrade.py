"""Bringing a store up to date after an upgrade: what older code derived is redone, and its logs are read again.

Each step is stored with the place that it reached, so a kill loses at most that step.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from backstory.agents import AGENTS
from backstory.app.sync import reading
from backstory.app.sync.backlog import Report
from backstory.model import Env
from backstory.store import versions
from backstory.store.archive import sources
from backstory.store.database import Store
from backstory.store.upkeep import outdated
from backstory.store.upkeep.outdated import Progress

LOGS = "logs"
# One step reads this much again, or a single larger log. Until it has, a search would wait for those logs.
_STEP_BYTES, _STEP_LOGS = 32 << 20, 2000
# Between two steps, a hook that waits to write gets its turn.
_PAUSE_SECONDS = 0.03


def remaining(store: Store) -> list[Progress]:
    """What is still out of date, in the order in which it is redone."""
    parts = outdated.parts(store)
    early = [part for part in parts if part.name in versions.BEFORE_LOGS]
    logs = []
    if unread := len(_outdated_logs(store)):
        total = sources.count(store, "log")
        logs = [Progress(LOGS, total - unread, total)]
    return early + logs + parts[len(early) :]


def describe(parts: list[Progress]) -> str:
    """One line, for `status`."""
    first, *others = parts
    now = f"{first.name} ({first.done:,} of {first.total:,})" if first.total else first.name
    later = f", then {', '.join(part.name for part in others)}" if others else ""
    return f"redoing {now}{later}. It goes on in the background; `backstory sync` finishes it now."


def reread(store: Store) -> None:
    """Marks every log as out of date, and all that follows from logs."""
    from backstory.store.upkeep import redoing

    with store.writing():
        sources.outdate_logs(store)
        redoing.make_due(store, [name for name in versions.DERIVED if name not in versions.BEFORE_LOGS])


def steps(store: Store, env: Env | None) -> Iterator[tuple[Progress, Report | None]]:
    """Runs one step each time it is advanced, and yields the part with what was read, if that was logs.

    Without `env` no log is read: a hub's index has none.
    """
    while part := next((each for each in remaining(store) if env is not None or each.name != LOGS), None):
        if part.name == LOGS and env is not None:
            sources.make_due(store, list(_next_logs(store)))
            yield part, reading.sync(store, env)
        else:
            _redo(store, part.name)
            yield part, None
        time.sleep(_PAUSE_SECONDS)


def _redo(store: Store, name: str) -> None:
    # Most syncs redo nothing, and these take longer to import than such a sync takes.
    from backstory.store.erasure import purges
    from backstory.store.upkeep import redoing

    redoing.step(store, name)
    if name == "records":
        purges.settle(store)  # deriving a merge again may have listed a purged project


def _outdated_logs(store: Store) -> list[str]:
    return sources.outdated(store, {agent.name: versions.reader(agent.reader) for agent in AGENTS})


def _next_logs(store: Store) -> Iterator[str]:
    size = 0
    for path in _outdated_logs(store)[:_STEP_LOGS]:
        yield path
        with suppress(OSError):  # it is gone, and its session stays as it is
            size += os.path.getsize(path)
        if size >= _STEP_BYTES:
            return
