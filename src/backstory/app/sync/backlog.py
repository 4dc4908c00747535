"""Which logs and memory files have changed since they were read, and what a sync reports."""

import os
from collections.abc import Callable
from typing import NamedTuple

from backstory import settings as configuration
from backstory.agents import AGENTS, Agent, exclusions
from backstory.agents.kit.layout import Source
from backstory.model import Env
from backstory.store.archive import left_out, sources
from backstory.store.database import Store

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
