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
_TOOL_LOCK_SECONDS = 0.5


def answer(agent: str, data: bytes, watchdog: Watchdog) -> None:
    env = os.environ
    home = configuration.backstory_home(env)
    call = answering.parse(agent, data, env)
    answering.mark_seen(home, call, env)
    try:
        settings = configuration.load(env)
        watchdog.seconds = settings.deadline
        relays = is_relay(home)
        is_wanted = call.is_wanted(settings) and not relays
        watchdog.print(_reply(settings, call) if is_wanted else answering.silence(call, env).reply)
        if call.wants_worker and settings.wants_worker and not relays and answering.PROBE not in env:
            _start_worker(home, call)
    finally:
        answering.request_sync(home, call, env)


def _start_worker(home: str, call: answering.HookCall) -> None:
    from backstory.system.locks import is_held

    # A running worker leaves a hold to the hook. Another would wait behind it, and outlast `worker stop`.
    if not (call.event.call and is_held(home, "worker")):
        jobs.request(home, os.environ, "worker")


def _reply(settings: Settings, call: answering.HookCall) -> str:
    if not (tool := call.event.call):
        return _answer(_open(settings.home), settings, call)
    from backstory.recall.action import sieve

    stamp = sieve.stamp(settings.home)
    rules = sieve.rules(settings.home, stamp)
    if rules is not None and not tool.failed and not sieve.may_match(rules, tool):
        return ""
    store = open_store(settings.home, wait=_TOOL_LOCK_SECONDS, durable=False, migrating=False)
    if rules is None:
        from backstory.recall.action.sources import SOURCES

        sieve.write(settings.home, stamp, [each for source in SOURCES for each in source.patterns(store)])
    return _answer(store, settings, call)


def _answer(store: Store, settings: Settings, call: answering.HookCall) -> str:
    from backstory.recall import ledger

    store.leave_checkpoint()
    answered = answering.answer(store, settings, call, os.environ)
    if answered.recalls:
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
