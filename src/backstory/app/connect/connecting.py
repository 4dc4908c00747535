"""Planning and making the changes that connect an agent, and checking what is connected."""

import os
from collections.abc import Sequence
from typing import NamedTuple, cast

from backstory.agents import AGENTS, Agent, named
from backstory.agents.kit.config import ConfigFile, Feature, OwnedFile, Wiring, editing, files
from backstory.agents.kit.config.document import Document
from backstory.app.connect import file_changes, launcher, plugins, receipts
from backstory.app.connect.file_changes import FileChange
from backstory.app.hooks import notices
from backstory.errors import BackstoryError, InvalidInputError
from backstory.model import Env
from backstory.settings import backstory_home
from backstory.system.locks import holding


class ConnectPlan(NamedTuple):
    """The file changes for one agent. If any of its files has a problem, none is changed."""

    agent: Agent
    changes: list[FileChange]
    problems: list[str]

    @property
    def pending(self) -> list[FileChange]:
        return [change for change in self.changes if change.before != change.after]


class AgentConnection(NamedTuple):
    agent: Agent
    features: dict[Feature, bool]  # whether each one that the agent can take is in place
    problems: list[str]
    has_plugin: bool

    @property
    def is_by_plugin(self) -> bool:
        """Whether the plugin is all that connects the agent."""
        return self.has_plugin and not (self.features.get("hooks") or self.features.get("skill"))


def wiring(agent: Agent, env: Env, *, provider: bool = False) -> Wiring:
    """The agent's wiring: as a memory provider if asked for or already so connected, else the usual one."""
    part, program = agent.part("wiring"), launcher.launcher(env)
    usual, other = cast(Wiring, part.WIRING), cast(Wiring | None, getattr(part, "PROVIDER_WIRING", None))
    if not other:
        if provider:
            raise InvalidInputError(
                f"{agent.title} takes no memory provider. Name the agent that does: hermes."
            )
        return usual
    own = {file.path for file in other.files(env, program)} - {
        file.path for file in usual.files(env, program)
    }
    return other if provider or any(map(os.path.exists, own)) else usual


def files_of(agent: Agent, env: Env, *, provider: bool = False) -> Sequence[ConfigFile | OwnedFile]:
    return wiring(agent, env, provider=provider).files(env, launcher.launcher(env))


def _problem(path: str, error: Exception) -> str:
    return f"{path} is left alone: {error.strerror if isinstance(error, OSError) else error}."


def connection(agent: Agent, env: Env) -> AgentConnection:
    features: dict[Feature, bool] = {}
    problems = []
    for file in files_of(agent, env):
        try:
            text = files.read(file.path)
            data = Document(text or "", file.format).data if isinstance(file, ConfigFile) else {}
        except (BackstoryError, OSError) as error:
            problems.append(_problem(file.path, error))
            text, data = None, {}
        if isinstance(file, OwnedFile):
            made = [(feature, text == file.text) for feature in (file.feature, *file.also)]
        else:
            made = [(edit.feature, editing.is_made(data, edit)) for edit in file.edits]
        for feature, in_place in made:
            features[feature] = features.get(feature, True) and in_place
    return AgentConnection(agent, features, problems, bool(plugins.installed(agent, env)))


def plan(names: Sequence[str], env: Env, *, connects: bool, provider: bool = False) -> list[ConnectPlan]:
    """Plans connecting or disconnecting the agents named, or else all installed ones. Writes nothing."""
    known = receipts.load(backstory_home(env))
    recorded = set() if connects else {receipt.agent for receipt in known.values()}
    agents = list(dict.fromkeys(map(named, names))) or [
        agent for agent in AGENTS if agent.name in recorded or agent.is_installed(env)
    ]
    plan_file = file_changes.plan_connect if connects else file_changes.plan_disconnect
    plans = []
    for agent in agents:
        found = ConnectPlan(agent, [], [])
        # Files connected under another CODEX_HOME or the like are disconnected too.
        earlier = [] if connects else [each.file for each in known.values() if each.agent == agent.name]
        for path, file in {
            file.path: file for file in (*earlier, *files_of(agent, env, provider=provider))
        }.items():
            try:
                found.changes.append(plan_file(agent.name, file, known.get(path), env))
            except (BackstoryError, OSError) as error:
                found.problems.append(_problem(path, error))
        plans.append(found._replace(changes=[]) if found.problems else found)
    return plans


def carry_out(planned: ConnectPlan, env: Env) -> list[str]:
    """Makes the planned file changes, and returns the problems met."""
    home = backstory_home(env)
    os.makedirs(home, 0o700, exist_ok=True)
    with holding(home, "connect", wait=120) as held:
        if not held:
            raise InvalidInputError("Another `backstory agents` command is still running.")
        if any(change.connects for change in planned.changes):
            launcher.install(env)
        for change in planned.changes:
            try:
                file_changes.carry_out(change, home, env)
            except (BackstoryError, OSError) as error:
                return [_problem(change.file.path, error)]
        if any(change.connects for change in planned.changes):
            notices.settle(home, planned.agent.name)
    return []
