"""Which logs and memory files have changed since they were read, and what a sync reports."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from backstory import settings as configuration
from backstory.agents import AGENTS, Agent, exclusions
from backstory.agents.kit.layout import Source
from backstory.app.background.turns import Turn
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


def backlog(store: Store, env: Env, turns: Sequence[Turn] = ()) -> Backlog:
    """What changed since it was last read, in these turns' logs or else in all. It opens no log."""
    agents, lifted = _wanted(store, env, turns)
    listed = [(agent, each) for agent in agents for each in _logs(agent, env, turns)]
    if turns:
        stamps = sources.stamps_of(store, [sources.name(each.path) for _, each in listed]) | lifted
    else:
        stamps = sources.stamps(store, "log") | lifted
    logs = [(agent, each) for agent, each in listed if stamps.get(sources.name(each.path)) != each.stamp]
    # A file that is merely not listed may lie under a home override that this environment lacks.
    deleted = [path for path in sources.stamps(store, "memory") if _is_deleted(path)]
    return Backlog(logs, due_memory_files(store, env, turns, unplaced_too=bool(logs)), deleted)


def _logs(agent: Agent, env: Env, turns: Sequence[Turn]) -> Iterable[Source]:
    """The agent's logs of these turns. Without turns, or with one that names none of its logs, all of them."""
    named = [agent.layout.turn_logs(env, turn.log) for turn in turns if turn.agent == agent.name]
    if named and all(named):
        return {each.path: each for found in named for each in found}.values()
    return agent.layout.logs(env)


def due_memory_files(
    store: Store, env: Env, turns: Sequence[Turn] = (), *, unplaced_too: bool = False
) -> list[tuple[Agent, Source]]:
    """The memory files that changed and, if asked for, those whose project could not be told before."""
    agents, lifted = _wanted(store, env, turns)
    stamps = sources.stamps(store, "memory") | lifted
    return [
        (agent, each)
        for agent in agents
        for each in _memory_files(store, env, agent, in_projects=not turns)
        if each.path == sources.name(each.path)
        and stamps.get(each.path)
        not in (each.stamp, each.stamp if unplaced_too else sources.UNPLACED + each.stamp)
    ]


def _wanted(store: Store, env: Env, turns: Sequence[Turn]) -> tuple[list[Agent], dict[str, str]]:
    """These turns' agents or else all, unless excluded; and an empty stamp for each file whose exclusion was lifted."""
    settings = configuration.of_home(store.home, env)
    excluded = exclusions.agents(settings)
    lifted = dict.fromkeys(left_out.lifted(store, settings.exclude_directories), "")
    named = {turn.agent for turn in turns} or {agent.name for agent in AGENTS}
    return [agent for agent in AGENTS if agent.name in named and agent.name not in excluded], lifted


def _memory_files(store: Store, env: Env, agent: Agent, *, in_projects: bool) -> Iterable[Source]:
    layout = agent.layout
    found = list(layout.memory_files(env))
    if in_projects and layout.project_memory_files and os.path.isdir(layout.root(env)):
        found += layout.project_memory_files(env, projects.known_directories(store))
    return dict.fromkeys(found)


def _is_deleted(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
