"""A hub process's own replica of the log, from which it answers searches, MCP calls and the UI."""

import os
import shutil
import threading
from typing import cast

import msgspec

from backstory.memory.noticing import notice
from backstory.replication import exchange
from backstory.replication.protocol import Reply, Request
from backstory.server import change_log, log_database, service
from backstory.server.log_database import Database
from backstory.store.database import Store, backups, open_store
from backstory.store.erasure import purges
from backstory.store.sync.changes import Change
from backstory.system.locks import holding

_decode = msgspec.json.Decoder(Change).decode


class Index:
    def __init__(self, database: Database, home: str) -> None:
        self._database = database
        self.home = os.path.join(log_database.folder(home), f"index-{change_log.state(database).id}")
        self._turn = threading.Lock()
        self._followed: tuple[int, str] | None = None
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

    def publish(self) -> None:
        """Also puts into the log what was written here."""
        # The file lock is for hub processes that share a home.
        with self._turn, holding(self.home, "hub", wait=-1), self.open() as store:
            self._followed = None
            exchange.run(store, self._ask)
            notice(store)
            change_log.wipe(self._database)
            purges.wipe(store)
            link = exchange.load(store)
            self._followed = (link.witness.head, link.witness.mark) if link else None

    def _ask(self, request: Request) -> Reply[Change]:
        reply = service.exchange(self._database, service.OWNER, request)
        return cast(Reply[Change], msgspec.structs.replace(reply, changes=list(map(_decode, reply.changes))))
