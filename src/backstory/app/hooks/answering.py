"""Answering a hook. The worker and the hook's own process both come here."""

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from backstory.agents import AGENTS, Agent, exclusions
from backstory.agents.kit import neutral
from backstory.agents.kit.dialect import Dialect, HookEvent, Payload
from backstory.errors import InvalidInputError
from backstory.model import Env, Recall
from backstory.settings import Settings
from backstory.store.database import Store
from backstory.text.clean import printable

if TYPE_CHECKING:
    from backstory.recall.match.meaning import Meaning

# Set by `doctor`: the hook does all its work, records nothing, and hands over this variable's value.
PROBE = "BACKSTORY_PROBE"


class Call(NamedTuple):
    name: str
    agent: Agent | None  # None for an agent that Backstory does not know
    dialect: Dialect
    event: HookEvent
    is_foreign: bool  # another agent runs this hook, and has its own

    @property
    def can_receive(self) -> bool:
        return (
            self.dialect.can_inject
            and not self.is_foreign
            and self.event.kind not in ("launch", "stop", "other")
        )

    @property
    def wants_worker(self) -> bool:
        return (
            self.dialect.can_inject
            and not self.is_foreign
            and self.event.kind in ("launch", "start", "prompt")
        )

    @property
    def wants_sync(self) -> bool:
        return self.event.kind in ("launch", "start", "stop")


class Answer(NamedTuple):
    reply: str
    recalls: Sequence[Recall] = ()  # to be recorded if, and only if, the reply is given


def parse(name: str, data: bytes, env: Env) -> Call:
    try:
        payload = json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInputError("The hook's payload is not a JSON object.")
    agent = next((each for each in AGENTS if each.name == name), None)
    if caller := _other_caller(name, payload, env):
        event = caller.dialect.parse(payload, env)
        return Call(name, agent, agent.dialect if agent else neutral.DIALECT, event, is_foreign=True)
    dialect = agent.dialect if agent else neutral.DIALECT
    event = dialect.parse(payload, env)
    event = event._replace(session=printable(event.session[:200]), cwd=event.cwd and printable(event.cwd))
    return Call(name, agent, dialect, event, is_foreign=False)


def _other_caller(name: str, payload: Payload, env: Env) -> Agent | None:
    borrowers = (each for each in AGENTS if name in each.runs_hooks_of)
    return next((each for each in borrowers if each.dialect.is_caller(payload, env)), None)


def silence(call: Call, env: Env) -> Answer:
    if PROBE in env:
        return Answer(env[PROBE])
    return Answer("" if call.is_foreign else call.dialect.reply(call.event, ""))


def answer(
    store: Store,
    settings: Settings,
    call: Call,
    env: Env,
    meaning: "Meaning | None" = None,
    unwritten: Sequence[Recall] = (),
) -> Answer:
    if exclusions.reason(settings, call.name, call.event.cwd):
        return silence(call, env)
    from backstory.app.hooks.handlers import respond

    text, recalls = respond(store, settings, call, meaning, unwritten, is_probe=PROBE in env)
    if PROBE in env:
        return Answer(call.dialect.reply(call.event, env[PROBE]))
    return Answer(call.dialect.reply(call.event, text), recalls)


def mark_seen(home: str, call: Call, env: Env) -> None:
    """A file's time says when an agent last ran a hook, also when the store is broken."""
    if not call.is_foreign and PROBE not in env:
        os.makedirs(home, mode=0o700, exist_ok=True)
        os.close(os.open(_seen(home, call.name), os.O_CREAT | os.O_WRONLY, 0o600))
        os.utime(_seen(home, call.name))


def last_seen(home: str, agent: str) -> int | None:
    try:
        return os.stat(_seen(home, agent)).st_mtime_ns // 1_000_000
    except OSError:
        return None


def _seen(home: str, agent: str) -> str:
    return os.path.join(home, f"{agent}.seen")
