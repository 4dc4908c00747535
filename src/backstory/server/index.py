"""A hub process's own replica of the log, from which it answers searches, MCP calls and the UI."""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from backstory.app import upgrade
from backstory.archive import profiles
from backstory.errors import InvalidInputError
from backstory.memory.noticing import notice
from backstory.replication import exchange, protocol
from backstory.replication.protocol import ExchangeReply, ExchangeRequest
from backstory.server import change_log, log_database, service
from backstory.server.log_database import Database, InUseError
from backstory.store.database import Store, backups, open_store
from backstory.store.erasure import purges
from backstory.store.sync.changes import Change
from backstory.system.locks import holding

# How long a log that could not be wiped is left alone. Each try holds up all its other users.
_REST_SECONDS = 20
# A device may be waiting for the answer.
_PROFILES_AT_ONCE = 20


class Index:
    def __init__(self, database: Database, home: str) -> None:
        self._database = database
        self.home = os.path.join(log_database.folder(home), f"index-{change_log.state(database).id}")
        self._turn = threading.Lock()
        self._followed: tuple[int, str] | None = None
        self._wipe_due: float | None = None
        with self.open() as store:
            if not exchange.load(store):
                exchange.start(store, exchange.Link())
        # An upgrade leaves a copy, which no purge would reach. The log is all the backup that an index needs.
        shutil.rmtree(backups(self.home), ignore_errors=True)

    def open(self) -> Store:
        # Nothing written here is acknowledged before the log has it.
        return open_store(self.home, durable=False)

    def follow(self) -> None:
        """Takes in what is new in the log. When nothing is, this is one small query."""
        state = change_log.state(self._database)
        if self._followed != (state.head, state.mark):
            self.publish()

    def finish_wiping(self) -> None:
        """Wipes the log, if another program was in the way the last time."""
        if self._wipe_due is not None:
            self._wipe_if_due()

    def wipe_log(self) -> None:
        """Clears the traces of erased text from the log, or raises `InUseError`."""
        self._wipe_due = time.monotonic() + _REST_SECONDS
        change_log.wipe(self._database)
        self._wipe_due = None

    def _wipe_if_due(self) -> None:
        if self._wipe_due is None or self._wipe_due <= time.monotonic():
            with suppress(InUseError):
                self.wipe_log()

    def publish(self) -> None:
        """Also puts into the log what was written here."""
        # The file lock is for hub processes that share a home.
        with self._turn, holding(self.home, "hub", wait=-1), self.open() as store:
            self._followed = None
            exchange.run(store, self._ask)
            notice(store)
            profiles.update(store, _PROFILES_AT_ONCE)
            self._wipe_if_due()
            purges.wipe(store)
            link = exchange.load(store)
            self._followed = (link.witness.head, link.witness.mark) if link else None

    def upgrade(self, is_stopped: Callable[[], bool]) -> None:
        """Redoes what an older version derived, and follows the log between the steps."""
        with self.open() as store:
            stepped = False
            for _ in upgrade.steps(store, None):
                if is_stopped():
                    return
                stepped = True
                self.follow()
        if stepped:
            self.publish()

    def _ask(self, request: ExchangeRequest[Change]) -> ExchangeReply[Change]:
        try:
            reply = service.exchange(self._database, service.OWNER, request)
        except InvalidInputError as error:
            raise protocol.RefusedError(str(error)) from error
        return cast(
            ExchangeReply[Change], protocol.with_changes(reply, protocol.decode_changes(reply.changes))
        )
