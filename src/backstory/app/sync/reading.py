"""Bringing the store up to date with the agents' logs and memory files."""

from collections.abc import Sequence

from backstory import settings as configuration
from backstory.app.background.turns import Turn
from backstory.app.sync import kept_exclusions
from backstory.app.sync.backlog import Backlog, Progress, Report, backlog, due_memory_files, unseen
from backstory.model import Env
from backstory.replication import membership
from backstory.store.archive import sources
from backstory.store.database import Store
from backstory.system.locks import holding


def sync(
    store: Store, env: Env, turns: Sequence[Turn] = (), *, wait: float = -1, progress: Progress = unseen
) -> Report:
    """Reads what is new in all logs and memory files, or only in these turns' logs and their agents' memory.

    One sync runs at a time. This one waits `wait` seconds for another to end; -1 is as long as it takes.
    """
    kept_exclusions.keep(store.home, env)
    if membership.is_relay(store.home):
        from backstory.app.sync import relaying

        return relaying.send_logs(store, env, turns, wait=wait, progress=progress)
    if not any(new := backlog(store, env, turns)):
        return Report()
    with holding(store.home, "sync", 0) as held:
        if held:
            return _read(store, env, turns, new, progress)
    # The sync that was under way may read all of this, so the backlog is taken again after it.
    with holding(store.home, "sync", wait) as held:
        return _read(store, env, turns, backlog(store, env, turns), progress) if held else Report(busy=True)


def _read(store: Store, env: Env, turns: Sequence[Turn], new: Backlog, progress: Progress) -> Report:
    from backstory.archive.ingest.logs import ingest

    done, total = 0, sum(source.size for _, source in new.logs)

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(done, total)

    settings = configuration.of_home(store.home, env)
    sessions = ingest(store, settings, new.logs, advance)
    if sessions and not turns:  # they may have shown a project whose settings point to memory files
        new = new._replace(memory_files=list(dict.fromkeys(new.memory_files + due_memory_files(store, env))))
    if new.memory_files or new.deleted_memory_files:
        from backstory.memory.imports import follow

        follow(store, settings, new.memory_files, new.deleted_memory_files)
    paths = {sources.name(source.path) for _, source in new.logs + new.memory_files}
    problems = tuple(reading for reading in sources.troubled(store) if reading.path in paths)
    return Report(len(new.logs), len(new.memory_files) + len(new.deleted_memory_files), sessions, problems)
