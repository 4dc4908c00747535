"""Answering a hook without the worker: the same engine, on words alone."""

import os
import time

from backstory import settings as configuration
from backstory.app.background import jobs
from backstory.app.hooks import answering
from backstory.hook.watchdog import Watchdog
from backstory.replication.membership import is_relay
from backstory.settings import Settings
from backstory.store.database import OlderStoreError, Store, open_store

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

    store = _open(settings.home)
    store.leave_checkpoint()
    answered = answering.answer(store, settings, call, os.environ)
    ledger.record(store, answered.recalls)  # first: what cannot be recorded is not handed over
    return answered.reply


def _open(home: str) -> Store:
    """Leaves a migration to the background, where no deadline cuts it short, and waits a moment for it."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return open_store(home, wait=_LOCK_SECONDS, durable=False, migrating=False)
        except OlderStoreError:
            if time.monotonic() > deadline:
                raise
            if jobs.is_idle(home) or jobs.is_stale(home, "sync"):
                jobs.request(home, os.environ, "sync")
            time.sleep(0.05)
