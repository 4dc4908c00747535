"""Turning a reader's events into what is stored. This is the slow part of a sync, and it needs no store."""

from functools import lru_cache
from typing import Any

from msgspec import Struct

from backstory.agents.kit.events import (
    Did,
    Disowned,
    Event,
    Failed,
    Imported,
    Injected,
    Moved,
    Rekeyed,
    Restated,
    Rewound,
    Said,
    SessionInfo,
)
from backstory.archive.ingest.cleaning import action_text, safe, step_id, turn_text
from backstory.archive.ingest.failures import failure_line
from backstory.store.archive.steps import NewStep, label_of
from backstory.text.clean import one_line, printable
from backstory.text.fence import recall_ids


class Pending(Struct):
    """What is to be added to one session, cleaned and redacted. A relay sends this to its hub."""

    agent: str
    session: str
    at: int  # for steps that the log gives no time
    facts: dict[str, str | int] = {}
    steps: dict[str, NewStep] = {}
    failures: list[tuple[str, str]] = []
    rewinds: list[Rewound] = []
    standing: frozenset[str] | None = None
    place: tuple[str, str | None] | None = None  # its directory and remote, until they are made a project
    rereading: bool = False  # its log is being read from the top, so new steps may belong between stored ones
    after: str | None = None  # the step that the log has before these
    disowned: list[str] = []  # ids that an earlier reader may have stored as turns
    directory: str | None = None  # where these steps happened, if the log says; it decides the session's part
    imported: list[str] = []  # ids of the turns that were copied from `origin`
    origin: str | None = None  # another agent's session, as `agent/id`
    origin_log: str | None = None  # its path, until the sieve has looked it up
    former_ids: dict[str, str] = {}  # for steps that an earlier reader gave other ids


class Collector:
    """Gathers the events of one log by session."""

    def __init__(self, rereading: bool = False) -> None:
        self._rereading = rereading
        self._last_steps: dict[tuple[str, str], str] = {}
        self._sessions: dict[tuple[str, str], Pending] = {}
        self._closed: list[Pending] = []
        # Tools and paths repeat. A cache for the whole process would outlive a change of redact_patterns.
        self._safe_name = lru_cache(maxsize=512)(safe)

    def drain(self) -> list[Pending]:
        collected = [*self._closed, *self._sessions.values()]
        self._closed, self._sessions = [], {}
        for pending in collected if self._rereading else ():
            session = pending.agent, pending.session
            pending.rereading, pending.after = True, self._last_steps.get(session)
            if pending.steps:
                self._last_steps[session] = next(reversed(pending.steps))
        return collected

    def add(self, agent: str, event: Event, file_time: int) -> None:
        if isinstance(event, Did):
            pending = self._pending(agent, event.session, file_time)
            paths = self._safe_name("\n".join([path[:1000] for path in event.paths])) if event.paths else None
            label = label_of(event.form) if event.form else self._safe_name(event.tool[:200])
            step = step_id("act", agent, event.key)
            self._add(pending, event.at, step, "action", action_text(event.text), label, paths)
        elif isinstance(event, Said):
            self._add_turn(agent, event, file_time)
        elif isinstance(event, Disowned | Rekeyed):
            if self._rereading:
                self._correct(self._pending(agent, event.session, file_time), agent, event)
        elif isinstance(event, Injected):
            self._add_recalls(agent, event, file_time)
        elif isinstance(event, Failed):
            self._add_failure(self._pending(agent, event.session, file_time), agent, event)
        elif isinstance(event, SessionInfo):
            self._add_facts(self._pending(agent, event.session, file_time), event)
        elif isinstance(event, Moved):
            self._move(agent, event, file_time)
        elif isinstance(event, Rewound):
            pending = self._pending(agent, event.session, file_time)
            pending.rewinds.append(event)
            # What follows is stored after the rewind, which would else take back a recall that follows it.
            self._closed.append(pending)
            self._sessions[agent, event.session] = Pending(agent, pending.session, pending.at)
        elif isinstance(event, Restated):
            self._pending(agent, event.session, file_time).standing = event.keys
        elif isinstance(event, Imported):
            pending = self._pending(agent, event.session, file_time)
            pending.imported.append(step_id("trn", agent, event.key))
            pending.origin, pending.origin_log = printable(event.origin[:200]), printable(event.log)

    def _correct(self, pending: Pending, agent: str, event: Disowned | Rekeyed) -> None:
        """Notes what an earlier reader may have stored differently."""
        if isinstance(event, Disowned):
            pending.disowned.append(step_id("trn", agent, event.key))
            return
        for prefix in ("trn", "act"):
            if (step := step_id(prefix, agent, event.key)) in pending.steps:
                pending.former_ids[step] = step_id(prefix, agent, event.former)

    def _move(self, agent: str, event: Moved, file_time: int) -> None:
        pending, directory = self._pending(agent, event.session, file_time), printable(event.cwd[:4096])
        if directory != (pending.directory or (pending.place and pending.place[0])):
            self._closed.append(pending)
            pending = self._sessions[agent, event.session] = Pending(agent, pending.session, pending.at)
        pending.directory = directory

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
        label: str | None = None,
        paths: str | None = None,
    ) -> None:
        pending.at = at or pending.at
        pending.steps[step] = NewStep(step, pending.at, role, label, paths, text)

    def _add_turn(self, agent: str, event: Said, file_time: int) -> None:
        pending = self._pending(agent, event.session, file_time)
        if text := turn_text(event.text):
            label = event.form and label_of(event.form)
            self._add(pending, event.at, step_id("trn", agent, event.key), event.role, text, label)
        if event.role == "user":
            self._add_recalls(agent, event, file_time)

    def _add_failure(self, pending: Pending, agent: str, event: Failed) -> None:
        step, line = step_id("act", agent, event.key), failure_line(event.output) or "failed"
        if action := pending.steps.get(step):
            pending.steps[step] = action._replace(
                failure=line if action.failure in (None, "failed") else action.failure
            )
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
            if isinstance(value, str) and value and name != "remote"
        }
        if info.title:
            texts["title"] = one_line(turn_text(info.title[:4096]), 200)
        first: dict[str, Any] = {"at": info.at} if info.at else {}
        if info.cwd:
            first["cwd"] = texts["cwd"]
            pending.place = pending.place or (printable(info.cwd), info.remote and printable(info.remote))
        pending.facts = (
            pending.facts
            | texts
            | first
            | {name: pending.facts[name] for name in first if name in pending.facts}
        )
