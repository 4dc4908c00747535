"""Each agent's status, as `backstory status` reports it."""

from typing import NamedTuple

from backstory import log
from backstory.agents import AGENTS, Agent
from backstory.app.connect import plugins
from backstory.app.hooks import answering
from backstory.model import Env
from backstory.store import recalls
from backstory.store.archive import sessions, sources
from backstory.store.database import Store


class Health(NamedTuple):
    agent: Agent
    installed: bool
    files: int  # logs and memory files read
    sessions: int
    troubled: list[sources.Reading]  # files that failed, or had bad records
    last_hook: int | None
    last_recall: int | None
    last_error: tuple[str, str] | None  # its time and cause
    unknown_types: dict[str, int]  # how many records of each type its reader did not know
    has_plugin: bool

    @property
    def failed(self) -> int:
        return sum(bool(each.failed) for each in self.troubled)

    @property
    def bad_records(self) -> int:
        return sum(each.bad_records for each in self.troubled)


def health(store: Store, env: Env) -> list[Health]:
    files, troubled = sources.files_read(store), sources.troubled(store)
    counts, errors = sessions.count_by_agent(store), log.last_errors(store.home)
    unknown = sources.unknown_types(store)
    return [
        Health(
            agent,
            agent.is_installed(env),
            files.get((agent.name, "log"), 0) + files.get((agent.name, "memory"), 0),
            counts.get(agent.name, 0),
            [each for each in troubled if each.agent == agent.name],
            answering.last_seen(store.home, agent.name),
            recalls.last_time(store, agent.name),
            errors.get(agent.name),
            unknown.get(agent.name, {}),
            bool(plugins.installed(agent, env)),
        )
        for agent in AGENTS
    ]
