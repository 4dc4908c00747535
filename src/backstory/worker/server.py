"""The worker's life: one per home, answering one request at a time, until it is idle or out of date."""

import os
import signal
import socket
import sys
from contextlib import closing, suppress
from typing import Any

from backstory import log
from backstory import settings as configuration
from backstory.app.background import jobs, worker_link
from backstory.app.hooks import answering
from backstory.replication.membership import is_relay
from backstory.settings import Settings
from backstory.store import database
from backstory.system.locks import holding
from backstory.worker.embedder import Embedder
from backstory.worker.recorder import Recorder

_CLIENT_SECONDS = 0.25  # a hook that is slower than this has given up on the worker
_PREDECESSOR_SECONDS = 3


def run(settings: Settings) -> None:
    """Returns at once if another worker serves this home."""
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
        self._version = worker_link.version()
        self._store = database.open_store(settings.home, wait=_CLIENT_SECONDS, durable=False)
        self._identity = self._store_identity()
        self._recorder = Recorder(settings.home)
        self._embedder = Embedder(settings)
        self._stopping = False

    def serve(self) -> None:
        with suppress(FileNotFoundError):
            os.remove(worker_link.SOCKET)
        with (
            socket.socket(socket.AF_UNIX) as listener,
            self._store,
            closing(self._recorder),
            closing(self._embedder),
        ):
            listener.bind(worker_link.SOCKET)
            try:
                os.chmod(worker_link.SOCKET, 0o600)
                listener.listen(128)
                listener.settimeout(max(self._settings.worker_idle, 1))
                jobs.take_request(self._settings.home, "worker")
                self._accept(listener)
            finally:
                with suppress(FileNotFoundError):
                    os.remove(worker_link.SOCKET)

    def _accept(self, listener: socket.socket) -> None:
        while not self._stopping:
            try:
                link, _ = listener.accept()
            except TimeoutError:
                return
            with (
                link,
                suppress(OSError, ValueError, TypeError, EOFError),
            ):  # a client that left, or spoke nonsense
                link.settimeout(_CLIENT_SECONDS)
                request: Any = worker_link.receive(link)
                self._respond(link, *request)

    def _respond(self, link: socket.socket, version: str, kind: str, details: Any) -> None:
        if kind == "stop" or version != self._version or self._store_identity() != self._identity:
            self._stopping = True
            worker_link.send(link, os.getpid() if kind == "stop" else None)
        elif kind == "hook":
            self._answer_hook(link, *details)
        else:
            if kind == "refresh":
                self._embedder.wake()
            worker_link.send(link, {"pid": os.getpid(), **self._embedder.state})

    def _answer_hook(self, link: socket.socket, agent: str, data: bytes, env: dict[str, str]) -> None:
        home = self._settings.home
        try:
            settings = configuration.load(env | {"BACKSTORY_HOME": home})
            if not settings.worker:
                return
            call = answering.parse(agent, data, env)
            answering.mark_seen(home, call, env)
            if call.can_receive and not is_relay(home):
                meaning, unwritten = self._embedder.meaning, self._recorder.unwritten
                answered = answering.answer(self._store, settings, call, env, meaning, unwritten)
            else:
                answered = answering.silence(call, env)
        except Exception as error:  # the hook then tries by itself
            log.write(home, "error", "worker", log.cause(error))
            return
        worker_link.send(link, (answered.reply, call.wants_sync and answering.PROBE not in env))
        if worker_link.receive(link):
            self._recorder.add(answered.recalls)
        if call.event.kind == "start":
            self._embedder.wake()

    def _store_identity(self) -> int | None:
        """Changes when the store is deleted or replaced by a backup."""
        try:
            return os.stat(database.path(self._settings.home)).st_ino
        except OSError:
            return None
