"""The overview page's figures: each agent's health, and what was handed over or held back."""

from datetime import datetime, time, timedelta
from typing import Literal, NamedTuple

from backstory.agents.kit.events import millis
from backstory.app.health.status import Health, health
from backstory.memory import suggestions
from backstory.model import DAY, Entry, Env
from backstory.store.archive import sessions
from backstory.store.database import Store
from backstory.store.listings import statistics
from backstory.store.listings.statistics import Occasion, Period
from backstory.store.memory import entries
from backstory.text import times
from backstory.text.clean import counted

_LISTED = 5


class AgentState(NamedTuple):
    name: str
    sessions: int
    last_hook: int | None = None
    level: Literal["good", "warn", "bad", ""] = ""
    verdict: str = ""
    advice: str = ""


class Overview(NamedTuple):
    days: list[Period]
    total: Period
    occasions: dict[str, Occasion]
    silences: dict[str, int]
    agents: list[AgentState]
    entries: int
    suggestions: int
    most_recalled: list[tuple[Entry, int]]
    never_recalled: list[Entry]


def overview(store: Store, env: Env | None, days: int) -> Overview:
    """The overview of the last `days` local days. Without `env`, this machine's agents are left unchecked."""
    today = datetime.fromisoformat(times.day(times.now())).date()
    midnights = (datetime.combine(today + timedelta(offset), time()) for offset in range(1 - days, 2))
    periods = statistics.periods(store, [round(each.timestamp() * 1000) for each in midnights])
    starts, *counts = zip(*periods, strict=True)
    return Overview(
        periods,
        Period(starts[0], *map(sum, counts))._replace(sessions=statistics.sessions_since(store, starts[0])),
        statistics.occasions(store, starts[0]),
        statistics.silences(store, starts[0]),
        _agents(store, env),
        entries.count(store),
        suggestions.count(store, None),
        statistics.most_recalled(store, _LISTED),
        statistics.never_recalled(store, _LISTED),
    )


def _agents(store: Store, env: Env | None) -> list[AgentState]:
    if env is None:
        return [AgentState(agent, count) for agent, count in sessions.count_by_agent(store).items()]
    latest = statistics.latest_local_sessions(store)
    known = (
        each
        for each in health(store, env)
        if each.installed or each.sessions or each.last_hook or each.last_error
    )
    return sorted(
        (_judged(each, latest.get(each.agent.name)) for each in known), key=lambda each: -each.sessions
    )


def _judged(found: Health, last_session: int | None) -> AgentState:
    """An agent's health, judged by its hook runs, errors and logs rather than by its configuration."""
    facts = found.agent.name, found.sessions, found.last_hook
    if found.last_error and (millis(found.last_error[0]) or 0) > (found.last_hook or 0) - DAY:
        return AgentState(*facts, "bad", "Hook failed", f"{found.last_error[1]} Run `backstory doctor`.")
    if found.failed:
        advice = f"{counted(found.failed, 'file')} could not be read. `backstory status` says why."
        return AgentState(*facts, "bad", "Unread files", advice)
    if not (found.installed or found.last_hook):
        return AgentState(*facts, "", "Not on this machine")
    if not found.last_hook:
        return AgentState(
            *facts, "warn", "No hook yet", f"Run `backstory agents connect {found.agent.name}`."
        )
    if (last_session or 0) > found.last_hook + DAY:
        return AgentState(
            *facts, "warn", "Hooks stopped", "Its latest sessions ran none. Run `backstory doctor`."
        )
    return AgentState(*facts, "good", "Working")
