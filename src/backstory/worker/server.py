"""The worker's main loop: one per home, answering one request at a time until it is idle or out of date."""

import os
import signal
import sys
from contextlib import closing, suppress
from typing import Any

from backstory import log
from backstory import settings as configuration
from backstory.app.background import jobs
from backstory.app.hooks import answering
from backstory.replication.membership import is_relay
from backstory.settings import Settings
from backstory.store import database
from backstory.system import worker_socket
from backstory.system.locks import holding
from backstory.worker.embedder import BackgroundEmbedder
from backstory.worker.recorder import Recorder

_CLIENT_SECONDS = 0.25  # a hook that is slower than this has given up on the worker
_PREDECESSOR_SECONDS = 3


def run(settings: Settings) -> None:
    """Serves this home until idle or stopped. Returns within seconds if another worker already does."""
    os.makedirs(settings.home, mode=0o700, exist_ok=True)
    os.chdir(settings.home)  # a socket's address is too short for a deep home
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        with holding(settings.home, "worker", _PREDECESSOR_SECONDS) as held:
            if held:
                _Worker(settings).serve()
            else:
                jobs.take_request(settings.home, "worker")
    except Exception as error:  # nobody is there to be told; the request stays, and delays the next attempt
        log.write(settings.home, "error", "worker", log.cause(error))


class _Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._version = worker_socket.version()
        self._store = database.open_store(settings.home, wait=_CLIENT_SECONDS, durable=False)
        self._identity = self._store_identity()
        self._recorder = Recorder(settings.home)
        self._embedder = BackgroundEmbedder(settings)
        self._stopping = False

    def serve(self) -> None:
        with (
            self._store,
            closing(self._recorder),
            closing(self._embedder),
            closing(worker_socket.Listener(max(self._settings.worker_idle, 1), _CLIENT_SECONDS)) as listener,
        ):
            jobs.take_request(self._settings.home, "worker")
            self._accept(listener)

    def _accept(self, listener: worker_socket.Listener) -> None:
        while not self._stopping:
            try:
                link = listener.accept()
            except TimeoutError:
                return
            # A client may leave, or speak nonsense.
            with closing(link), suppress(OSError, ValueError, TypeError, EOFError):
                request: Any = worker_socket.receive(link)
                self._respond(link, *request)

    def _respond(self, link: worker_socket.Link, version: str, kind: str, details: Any) -> None:
        if kind == "stop" or version != self._version or self._store_identity() != self._identity:
            self._stopping = True
            worker_socket.send(link, os.getpid() if kind == "stop" else None)
        elif kind == "hook":
            self._answer_hook(link, *details)
        else:
            if kind == "refresh":
                self._embedder.wake()
            worker_socket.send(link, {"pid": os.getpid(), **self._embedder.state})

    def _answer_hook(self, link: worker_socket.Link, agent: str, payload: bytes, env: dict[str, str]) -> None:
        home = self._settings.home
        try:
            settings = configuration.load(env | {"BACKSTORY_HOME": home})
            if not settings.worker:
                return
            call = answering.parse(agent, payload, env)
            answering.mark_seen(home, call, env)
            if call.is_wanted(settings) and not is_relay(home):
                meaning, unwritten = self._embedder.meaning, self._recorder.unwritten
                answered = answering.answer(self._store, settings, call, env, meaning, unwritten)
            else:
                answered = answering.silence(call, env)
            answering.request_sync(home, call, env)
        except Exception as error:  # the hook then tries by itself
            log.write(home, "error", "worker", log.cause(error))
            return
        if answered.refuses:
            return  # the hook then does it itself, and records before it replies
        worker_socket.send(link, answered.reply)
        if worker_socket.receive(link):
            self._recorder.add(answered.recalls)
        if call.event.kind == "start":
            self._embedder.wake()

    def _store_identity(self) -> int | None:
        """The store file's inode, which changes when it is deleted or replaced by a backup."""
        try:
            return os.stat(database.path(self._settings.home)).st_ino
        except OSError:
            return None
