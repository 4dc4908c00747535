"""Bringing the store up to date with the agents' logs and memory files."""

import os
from collections.abc import Callable
from typing import NamedTuple

from backstory import settings as configuration
from backstory.agents import AGENTS, Agent, exclusions
from backstory.agents.kit.layout import Source
from backstory.model import Env
from backstory.replication import membership
from backstory.store.archive import left_out, sources
from backstory.store.database import Store
from backstory.system.locks import holding

# Told the bytes read so far and in all.
Progress = Callable[[int, int], None]


class Backlog(NamedTuple):
    logs: list[tuple[Agent, Source]]
    memory_files: list[tuple[Agent, Source]]
    deleted_memory_files: list[str]


class Report(NamedTuple):
    logs: int = 0
    memory_files: int = 0
    sessions: int = 0
    problems: tuple[sources.Reading, ...] = ()
    busy: bool = False  # another sync was under way, so this one read nothing


def unseen(done: int, total: int) -> None:
    """Progress that nobody watches."""


def backlog(store: Store, env: Env) -> Backlog:
    """What changed since it was last read. It opens no file and imports no reader."""
    settings = configuration.of_home(store.home, env)
    excluded = exclusions.agents(settings)
    agents = [agent for agent in AGENTS if agent.name not in excluded]
    lifted = dict.fromkeys(left_out.lifted(store, settings.exclude_directories), "")
    stamps = sources.stamps(store, "log") | lifted
    logs = [
        (agent, each)
        for agent in agents
        for each in agent.layout.logs(env)
        if stamps.get(sources.name(each.path)) != each.stamp
    ]
    stamps = sources.stamps(store, "memory")
    memory_files = [
        (agent, each)
        for agent in agents
        for each in agent.layout.memory_files(env)
        if each.path == sources.name(each.path)
        and lifted.get(each.path, stamps.get(each.path))
        not in (each.stamp, each.stamp if logs else sources.UNPLACED + each.stamp)
    ]
    # A file that is merely not listed may lie under a home override that this environment lacks.
    return Backlog(logs, memory_files, [path for path in stamps if _is_deleted(path)])


def _is_deleted(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def sync(store: Store, env: Env, *, wait: float = -1, progress: Progress = unseen) -> Report:
    """One sync runs at a time. This one waits `wait` seconds for its turn; -1 is as long as it takes."""
    if membership.is_relay(store.home):
        from backstory.app.sync import relaying

        return relaying.send_logs(store, env, wait=wait, progress=progress)
    if not any(new := backlog(store, env)):
        return Report()
    with holding(store.home, "sync", 0) as held:
        if held:
            return _read(store, env, new, progress)
    # The sync that was under way may read all of this, so the backlog is taken again after it.
    with holding(store.home, "sync", wait) as held:
        return _read(store, env, backlog(store, env), progress) if held else Report(busy=True)


def _read(store: Store, env: Env, new: Backlog, progress: Progress) -> Report:
    from backstory.archive.ingest.logs import ingest

    done, total = 0, sum(source.size for _, source in new.logs)

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(done, total)

    settings = configuration.of_home(store.home, env)
    sessions = ingest(store, settings, new.logs, advance)
    if new.memory_files or new.deleted_memory_files:
        from backstory.memory.imports import follow

        follow(store, settings, new.memory_files, new.deleted_memory_files)
    paths = {sources.name(source.path) for _, source in new.logs + new.memory_files}
    problems = tuple(reading for reading in sources.troubled(store) if reading.path in paths)
    return Report(len(new.logs), len(new.memory_files) + len(new.deleted_memory_files), sessions, problems)
