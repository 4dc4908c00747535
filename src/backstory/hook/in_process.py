"""Answering a hook without the worker: the same engine, on words alone."""

import os

from backstory import settings as configuration
from backstory.app.background import jobs
from backstory.app.hooks import answering
from backstory.hook.watchdog import Watchdog
from backstory.replication.membership import is_relay
from backstory.settings import Settings
from backstory.store.database import open_store

_LOCK_SECONDS = 2.0


def answer(agent: str, data: bytes, watchdog: Watchdog) -> None:
    env = os.environ
    home = configuration.backstory_home(env)
    call = answering.parse(agent, data, env)
    answering.mark_seen(home, call, env)
    try:
        settings = configuration.load(env)
        watchdog.seconds = settings.deadline
        relays = is_relay(home)
        watchdog.print(
            _reply(settings, call) if call.can_receive and not relays else answering.silence(call, env).reply
        )
        if call.wants_worker and settings.wants_worker and not relays and answering.PROBE not in env:
            jobs.request(home, env, "worker")
    finally:
        if call.wants_sync and answering.PROBE not in env:
            jobs.request(home, env, "sync")


def _reply(settings: Settings, call: answering.HookCall) -> str:
    from backstory.recall import ledger

    store = open_store(settings.home, wait=_LOCK_SECONDS, durable=False)
    store.leave_checkpoint()
    answered = answering.answer(store, settings, call, os.environ)
    ledger.record(store, answered.recalls)  # first: what cannot be recorded is not handed over
    return answered.reply
