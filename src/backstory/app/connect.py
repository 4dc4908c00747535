"""Connecting agents to Backstory, and disconnecting them."""

import os
from collections.abc import Sequence
from typing import NamedTuple, cast

from backstory.agents import AGENTS, Agent, named
from backstory.agents.config import ConfigFile, Feature, OwnedFile, Wiring, editing, files
from backstory.agents.config.document import Document
from backstory.app import connect_files, connect_receipts, launcher
from backstory.app.connect_files import Change
from backstory.errors import BackstoryError, InvalidInputError
from backstory.model import Env
from backstory.settings import backstory_home
from backstory.store.locks import holding


class Plan(NamedTuple):
    """What is to be done for one agent. With a problem in any of its files, none is changed."""

    agent: Agent
    changes: list[Change]
    problems: list[str]

    @property
    def pending(self) -> list[Change]:
        return [change for change in self.changes if change.before != change.after]


class Connection(NamedTuple):
    agent: Agent
    installed: bool
    features: dict[Feature, bool]  # whether each one that the agent can take is in place
    problems: list[str]


def wiring(agent: Agent) -> Wiring:
    return cast(Wiring, agent.part("wiring").WIRING)


def _files(agent: Agent, env: Env) -> Sequence[ConfigFile | OwnedFile]:
    return wiring(agent).files(env, launcher.launcher(env))


def _problem(path: str, error: Exception) -> str:
    return f"{path} is left alone: {error.strerror if isinstance(error, OSError) else error}."


def connection(agent: Agent, env: Env) -> Connection:
    features: dict[Feature, bool] = {}
    problems = []
    for file in _files(agent, env):
        try:
            text = files.read(file.path)
            data = Document(text or "", file.format).data if isinstance(file, ConfigFile) else {}
        except (BackstoryError, OSError) as error:
            problems.append(_problem(file.path, error))
            text, data = None, {}
        if isinstance(file, OwnedFile):
            made = [(file.feature, text == file.text)]
        else:
            made = [(edit.feature, editing.is_made(data, edit)) for edit in file.edits]
        for feature, in_place in made:
            features[feature] = features.get(feature, True) and in_place
    return Connection(agent, agent.is_installed(env), features, problems)


def plan(names: Sequence[str], env: Env, *, connects: bool) -> list[Plan]:
    """For the agents named, or else all that are installed. Writes nothing."""
    receipts = connect_receipts.load(backstory_home(env))
    recorded = set() if connects else {receipt.agent for receipt in receipts.values()}
    agents = list(dict.fromkeys(map(named, names))) or [
        agent for agent in AGENTS if agent.name in recorded or agent.is_installed(env)
    ]
    plan_file = connect_files.plan_connect if connects else connect_files.plan_disconnect
    plans = []
    for agent in agents:
        found = Plan(agent, [], [])
        # Files connected under another CODEX_HOME or the like are disconnected too.
        earlier = [] if connects else [each.file for each in receipts.values() if each.agent == agent.name]
        for path, file in {file.path: file for file in (*earlier, *_files(agent, env))}.items():
            try:
                found.changes.append(plan_file(agent.name, file, receipts.get(path), env))
            except (BackstoryError, OSError) as error:
                found.problems.append(_problem(path, error))
        plans.append(found._replace(changes=[]) if found.problems else found)
    return plans


def carry_out(planned: Plan, env: Env) -> list[str]:
    """Returns what went wrong."""
    home = backstory_home(env)
    os.makedirs(home, 0o700, exist_ok=True)
    with holding(home, "connect", wait=120) as held:
        if not held:
            raise InvalidInputError("Another `backstory agents` command is still running.")
        if any(change.connects for change in planned.changes):
            launcher.install(env)
        for change in planned.changes:
            try:
                connect_files.carry_out(change, home, env)
            except (BackstoryError, OSError) as error:
                return [_problem(change.file.path, error)]
    return []
