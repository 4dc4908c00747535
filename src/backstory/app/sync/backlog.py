"""Which logs and memory files have changed since they were read, and what a sync reports."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from backstory import settings as configuration
from backstory.agents import AGENTS, Agent, exclusions
from backstory.agents.kit.layout import Source
from backstory.model import Env
from backstory.store import projects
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
    """What changed since it was last read. It opens no log and imports no reader."""
    agents, lifted = _wanted(store, env)
    stamps = sources.stamps(store, "log") | lifted
    logs = [
        (agent, each)
        for agent in agents
        for each in agent.layout.logs(env)
        if stamps.get(sources.name(each.path)) != each.stamp
    ]
    # A file that is merely not listed may lie under a home override that this environment lacks.
    deleted = [path for path in sources.stamps(store, "memory") if _is_deleted(path)]
    return Backlog(logs, due_memory_files(store, env, unplaced_too=bool(logs)), deleted)


def due_memory_files(store: Store, env: Env, *, unplaced_too: bool = False) -> list[tuple[Agent, Source]]:
    """The memory files that changed and, if asked for, those whose project could not be told before."""
    agents, lifted = _wanted(store, env)
    stamps = sources.stamps(store, "memory") | lifted
    return [
        (agent, each)
        for agent in agents
        for each in _memory_files(store, env, agent)
        if each.path == sources.name(each.path)
        and stamps.get(each.path)
        not in (each.stamp, each.stamp if unplaced_too else sources.UNPLACED + each.stamp)
    ]


def _wanted(store: Store, env: Env) -> tuple[list[Agent], dict[str, str]]:
    """The agents that are not excluded, and an empty stamp for each file whose exclusion was lifted."""
    settings = configuration.of_home(store.home, env)
    excluded = exclusions.agents(settings)
    lifted = dict.fromkeys(left_out.lifted(store, settings.exclude_directories), "")
    return [agent for agent in AGENTS if agent.name not in excluded], lifted


def _memory_files(store: Store, env: Env, agent: Agent) -> Iterable[Source]:
    layout = agent.layout
    found = list(layout.memory_files(env))
    if layout.project_memory_files and os.path.isdir(layout.root(env)):
        found += layout.project_memory_files(env, projects.known_directories(store))
    return dict.fromkeys(found)


def _is_deleted(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
