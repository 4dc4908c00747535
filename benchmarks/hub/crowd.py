"""Devices that sync without a pause. They speak the real protocol but keep only ids, so the hub is what is measured."""

import random
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import msgspec

from backstory.replication.client import Client
from backstory.replication.membership import Membership
from backstory.replication.protocol import ExchangeReply, ExchangeRequest, Witness
from backstory.store.database import new_id
from backstory.store.sync.changes import Change, RecordChange, SessionChange, StepChange
from backstory.text import times

TURNS = 8  # in each sync, with their session and one entry

_WORDS = [f"word{number}" for number in range(2000)]


class Result(NamedTuple):
    seconds: float
    times: list[float]
    sent: int
    received: int
    lost: int
    repeated: int


class _Named(msgspec.Struct, gc=False):
    id: str


class _Device:
    def __init__(self, url: str, token: str) -> None:
        self.client, self.id = Client(Membership(url, token)), new_id("dev")
        self.sent: list[str] = []
        self.received: list[str] = []
        self._after, self._witness = 0, Witness()

    def sync(self, changes: list[Change]) -> float:
        """As a real device does: it reads to the end, then sends."""
        start = time.perf_counter()
        self._exchange([])
        if changes and self._exchange(changes):
            self.sent += [change.id for change in changes]
        elif changes:
            raise SystemExit("The hub turned a device's changes down.")
        return time.perf_counter() - start

    def _exchange(self, changes: list[Change]) -> bool:
        request = ExchangeRequest(self.id, after=self._after, witness=self._witness, changes=changes)
        reply = self.client.post("exchange", request, ExchangeReply[_Named])
        self._after, self._witness = reply.after, reply.witness
        self.received += [change.id for change in reply.changes]
        if reply.more:
            self._exchange([])
        return reply.accepted

    def work(self) -> list[Change]:
        now, session = times.now(), f"codex/{new_id('session')}"
        head = self.id, now * 1000
        texts = [" ".join(random.choices(_WORDS, k=40)) for _ in range(TURNS + 1)]
        entry = new_id("ent")
        body = {"text": texts.pop(), "kind": "fact", "cues": [], "sources": [], "pinned": False}
        body |= dict.fromkeys(("project", "domain", "imported_from", "supersedes"))
        return [
            RecordChange(
                new_id("rec"), *head, now, "entry", entry, body | {"author": "user", "lineage": entry}
            ),
            SessionChange(session, *head, "interactive"),
            *(
                StepChange(new_id("trn"), *head, session, at, now, "assistant" if at > 1 else "user", text)
                for at, text in enumerate(texts, 1)
            ),
        ]


def measure(places: Sequence[tuple[str, str]], syncs: int) -> Result:
    """Each place is a hub process's address and a device's token."""
    devices, together = [_Device(*place) for place in places], threading.Barrier(len(places))
    for device in devices:
        device.sync([])
    work = {device: [device.work() for _ in range(syncs)] for device in devices}

    def run(device: _Device) -> list[float]:
        together.wait()
        return [device.sync(changes) for changes in work[device]]

    with ThreadPoolExecutor(len(devices)) as pool:
        start = time.perf_counter()
        taken = [each for some in pool.map(run, devices) for each in some]
        seconds = time.perf_counter() - start
    received = sum(len(device.received) for device in devices)
    everything, lost, repeated = {name for device in devices for name in device.sent}, 0, 0
    for device in devices:
        device.sync([])
        lost += len(everything.difference(device.sent, device.received))
        # A session is sent again with a page that begins among its steps.
        others = [name for name in device.received if "/" not in name]
        repeated += len(others) - len(set(others))
    return Result(seconds, taken, len(everything), received, lost, repeated)
