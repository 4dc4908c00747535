"""Events that wait to be stored. All slow work is done as they arrive, so that the transaction is short."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from msgspec import Struct

from backstory.agents.events import Did, Event, Failed, Injected, Restated, Rewound, Said, SessionInfo
from backstory.archive.cleaning import action_text, failure_line, safe, step_id, turn_text
from backstory.store import projects, purges, recalls, sessions, sources, steps
from backstory.store.database import Store
from backstory.store.steps import NewStep
from backstory.text.clean import one_line, printable
from backstory.text.fence import recall_ids

_FULL_STEPS = 4000
_FULL_CHARS = 4 << 20


class Pending(Struct):
    """What a batch adds to one session. A relay sends this to its hub."""

    agent: str
    session: str
    at: int  # for steps that the log gives no time
    facts: dict[str, str | int] = {}
    steps: dict[str, NewStep] = {}
    failures: list[tuple[str, str]] = []
    rewinds: list[Rewound] = []
    standing: frozenset[str] | None = None


# Stores what is pending, and returns the numbers of the sessions that it changed.
Save = Callable[[Store, Sequence[Pending]], set[int]]


def save(store: Store, batch: Sequence[Pending]) -> set[int]:
    with store.writing():
        clock, purged = store.tick(), purges.targets(store)
        return {
            _save(store, pending, purged, clock)
            for pending in batch
            if f"{pending.agent}/{pending.session}" not in purged
        }


def _save(store: Store, pending: Pending, purged: set[str], clock: int) -> int:
    agent = pending.agent
    number = sessions.save(store, agent, pending.session, pending.facts, clock)
    new = [step for step in pending.steps.values() if step.id not in purged]
    steps.add(store, number, new, clock)
    steps.mark_failed(store, pending.failures, clock)
    for rewound in pending.rewinds:
        steps.rewind(store, number, _ids(agent, rewound.first), _ids(agent, rewound.last), clock)
    if pending.standing is not None:
        steps.restate(store, number, {each for key in pending.standing for each in _ids(agent, key)}, clock)
    if pending.rewinds or pending.standing is not None:
        steps.summarise(store, number)
    recalls.claim(store, (step.text for step in new if step.role == "recall"), agent, pending.session)
    return number


class Batch:
    def __init__(self, store: Store, save: Save = save) -> None:
        self._store, self._save = store, save
        self._sessions: dict[tuple[str, str], Pending] = {}
        self._readings: dict[str, sources.Reading] = {}
        self._projects: dict[tuple[str, str | None], str] = {}
        self._steps = self._chars = 0
        self.changed: set[int] = set()  # every session stored so far

    @property
    def is_full(self) -> bool:
        return self._steps >= _FULL_STEPS or self._chars >= _FULL_CHARS

    def note(self, reading: sources.Reading) -> None:
        """A source's new position, stored together with the events that led to it."""
        self._readings[reading.path] = reading

    def add(self, agent: str, event: Event, file_time: int) -> None:
        if isinstance(event, Did):
            pending = self._pending(agent, event.session, file_time)
            paths = safe("\n".join([path[:1000] for path in event.paths])) if event.paths else None
            step = step_id("act", agent, event.key)
            self._add(
                pending, event.at, step, "action", action_text(event.text), safe(event.tool[:200]), paths
            )
        elif isinstance(event, Said):
            pending = self._pending(agent, event.session, file_time)
            if text := turn_text(event.text):
                self._add(pending, event.at, step_id("trn", agent, event.key), event.role, text)
            if event.role == "user":
                self._add_recalls(agent, event, file_time)
        elif isinstance(event, Injected):
            self._add_recalls(agent, event, file_time)
        elif isinstance(event, Failed):
            self._add_failure(self._pending(agent, event.session, file_time), agent, event)
        elif isinstance(event, SessionInfo):
            self._add_facts(self._pending(agent, event.session, file_time), event)
        elif isinstance(event, Rewound):
            self._pending(agent, event.session, file_time).rewinds.append(event)
        elif isinstance(event, Restated):
            self._pending(agent, event.session, file_time).standing = event.keys

    def _pending(self, agent: str, session: str, at: int) -> Pending:
        if (pending := self._sessions.get((agent, session))) is None:
            pending = self._sessions[agent, session] = Pending(agent, printable(session[:200]), at)
        return pending

    def _add(
        self,
        pending: Pending,
        at: int | None,
        step: str,
        role: Any,
        text: str,
        tool: str | None = None,
        paths: str | None = None,
    ) -> None:
        pending.at = at or pending.at
        pending.steps[step] = NewStep(step, pending.at, role, tool, paths, text)
        self._steps += 1
        self._chars += len(text)

    def _add_failure(self, pending: Pending, agent: str, event: Failed) -> None:
        step, line = step_id("act", agent, event.key), failure_line(event.output) or "failed"
        if action := pending.steps.get(step):
            pending.steps[step] = action._replace(failure=action.failure or line)
        else:
            pending.failures.append((step, line))

    def _add_recalls(self, agent: str, event: Said | Injected, file_time: int) -> None:
        for recall in recall_ids(event.text):
            pending = self._pending(agent, event.session, file_time)
            self._add(pending, event.at, step_id("arr", agent, recall), "recall", recall)

    def _add_facts(self, pending: Pending, info: SessionInfo) -> None:
        pending.at = info.at or pending.at
        texts = {
            name: safe(value[:4096])
            for name, value in info._asdict().items()
            if isinstance(value, str) and value
        }
        if info.title:
            texts["title"] = one_line(turn_text(info.title[:4096]), 200)
        first: dict[str, Any] = {"at": info.at} if info.at else {}
        if info.cwd:
            first |= {"cwd": texts["cwd"], "project": self._project(printable(info.cwd), info.remote)}
        pending.facts = (
            pending.facts
            | texts
            | first
            | {name: pending.facts[name] for name in first if name in pending.facts}
        )

    def _project(self, cwd: str, remote: str | None) -> str:
        if (cwd, remote) not in self._projects:
            self._projects[cwd, remote] = projects.of_directory(self._store, cwd, logged_remote=remote).id
        return self._projects[cwd, remote]

    def commit(self) -> None:
        if not self._sessions and not self._readings:
            return
        # A relay's `save` talks to its hub, which no transaction should wait for.
        with self._store.writing() if self._save is save else nullcontext():
            self.changed |= self._save(self._store, list(self._sessions.values()))
            with self._store.writing():
                for reading in self._readings.values():
                    sources.save(self._store, reading)
        self._sessions, self._readings = {}, {}
        self._steps = self._chars = 0


def _ids(agent: str, key: str) -> tuple[str, str]:
    """A key's id as a turn and as an action."""
    return step_id("trn", agent, key), step_id("act", agent, key)
