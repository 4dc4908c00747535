"""Turning a hook's payload into its reply, in the worker or in the hook's own process."""

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from backstory.agents import AGENTS, Agent, exclusions
from backstory.agents.kit import neutral
from backstory.agents.kit.dialect import Dialect, HookEvent, Payload
from backstory.app.hooks.handlers import EVENTS, EventRow
from backstory.errors import InvalidInputError
from backstory.model import Env, Recall
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.text.clean import printable

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

# Set by `doctor`: the hook does all its work, records nothing, and hands over this variable's value.
PROBE = "BACKSTORY_PROBE"
_MOST_PATH_CHARS = 4096


class HookCall(NamedTuple):
    """One run of a hook: the agent that it was configured for, and the event."""

    name: str
    agent: Agent | None  # None for an agent that Backstory does not know
    dialect: Dialect
    event: HookEvent
    is_foreign: bool  # another agent runs this hook, and has its own

    @property
    def row(self) -> EventRow:
        return EVENTS.get(self.event.kind, EventRow())

    @property
    def can_receive(self) -> bool:
        """Whether text can be handed over in the reply."""
        return self.row.handler is not None and self.dialect.can_inject and not self.is_foreign

    def is_wanted(self, settings: Settings) -> bool:
        """Whether the event's handler is to run."""
        return self.can_receive and (settings.tool_hooks or not self.event.call)

    @property
    def wants_worker(self) -> bool:
        return self.row.wants_worker and self.dialect.can_inject and not self.is_foreign

    @property
    def wants_sync(self) -> bool:
        return self.row.wants_sync


class Answer(NamedTuple):
    """What the hook prints, and the recalls to record if, and only if, it is printed."""

    reply: str
    recalls: Sequence[Recall] = ()

    @property
    def refuses(self) -> bool:
        """Whether the reply stops a tool call. It must be recorded first, or the call could be refused for ever."""
        return any(recall.kind == "hold" for recall in self.recalls)


def parse(name: str, stdin: bytes, env: Env) -> HookCall:
    """Reads the payload of agent `name`'s hook, in the dialect of the agent that really sent it."""
    try:
        payload = json.loads(stdin.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInputError("The hook's payload is not a JSON object.")
    agent = next((each for each in AGENTS if each.name == name), None)
    if caller := _other_caller(name, payload, env):
        event = caller.dialect.parse(payload, env)
        return HookCall(name, agent, agent.dialect if agent else neutral.DIALECT, event, is_foreign=True)
    dialect = agent.dialect if agent else neutral.DIALECT
    event = dialect.parse(payload, env)
    event = event._replace(session=printable(event.session[:200]), cwd=event.cwd and printable(event.cwd))
    return HookCall(name, agent, dialect, event, is_foreign=False)


def _other_caller(name: str, payload: Payload, env: Env) -> Agent | None:
    borrowers = (each for each in AGENTS if name in each.runs_hooks_of)
    return next((each for each in borrowers if each.dialect.is_caller(payload, env)), None)


def silence(call: HookCall, env: Env) -> Answer:
    """The reply that hands over nothing."""
    if PROBE in env:
        return Answer(env[PROBE])
    return Answer("" if call.is_foreign else call.dialect.reply(call.event, ""))


def answer(
    store: Store,
    settings: Settings,
    call: HookCall,
    env: Env,
    meaning: "Meaning | None" = None,
    unwritten: Sequence[Recall] = (),
) -> Answer:
    """Runs the event's handler. `unwritten` are recalls that the worker has not yet stored."""
    event, handler = call.event, call.row.handler
    if not handler or exclusions.reason(settings, call.name, event.cwd):
        return silence(call, env)
    from backstory.app.hooks.situation import assess
    from backstory.recall.ask import Ask, scope_of

    here = scope_of(store, settings.domain or event.domain, event.cwd, record=PROBE not in env)
    ask = Ask(store, settings, here, call.name, event.session, event.cwd, is_subagent=event.machine_made)
    text, recalls = handler(assess(ask, call.agent, call.dialect, event, meaning, unwritten))
    if PROBE in env:
        return Answer(call.dialect.reply(event, env[PROBE]))
    if (refusal := Answer("", recalls)).refuses and call.dialect.refuse:
        return refusal._replace(reply=call.dialect.refuse(event, text))
    return Answer(call.dialect.reply(event, text), recalls)


def mark_seen(home: str, call: HookCall, env: Env) -> None:
    """Notes that the agent ran a hook or ended a turn, and where its log is, in files that need no store."""
    if not call.is_foreign and PROBE not in env and not call.event.call:
        os.makedirs(home, mode=0o700, exist_ok=True)
        os.close(os.open(_seen(home, call.name), os.O_CREAT | os.O_WRONLY, 0o600))
        os.utime(_seen(home, call.name))
        if call.event.kind == "stop":
            from backstory.recall.earlier import turn_ends

            turn_ends.note(home, call.event.session)
        if call.agent and call.event.transcript and (note_log := call.agent.layout.note_log):
            note_log(home, env, os.path.abspath(os.path.join(call.event.cwd or "", call.event.transcript)))


def request_sync(home: str, call: HookCall, env: Env) -> None:
    """Has new logs read in the background, if the event calls for it: at the end of a turn, that turn's."""
    if not call.wants_sync or PROBE in env:
        return
    from backstory.app.background import jobs
    from backstory.app.background.turns import Turn

    is_turn = call.event.kind == "stop" and call.agent and not call.is_foreign
    log = (call.event.transcript or "")[:_MOST_PATH_CHARS]
    jobs.request(home, env, "sync", Turn(call.name, log) if is_turn else None)


def last_seen(home: str, agent: str) -> int | None:
    """When the agent last ran a hook, in milliseconds since 1970."""
    try:
        return os.stat(_seen(home, agent)).st_mtime_ns // 1_000_000
    except OSError:
        return None


def _seen(home: str, agent: str) -> str:
    return os.path.join(home, f"{agent}.seen")
