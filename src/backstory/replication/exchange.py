"""A replica's side of an exchange: read the log to its end, then send what is waiting.

Each reply is stored in one transaction with the place reached, and the hub passes over what it already has.
So either side can die at any moment, and the next exchange carries on.
"""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from backstory.replication.protocol import ExchangeReply, ExchangeRequest, HubError, Witness
from backstory.store.archive import sources
from backstory.store.database import Store
from backstory.store.erasure import purges
from backstory.store.projects import known, splitting
from backstory.store.sync import outbox, replica
from backstory.store.sync.changes import Change, for_first_release
from backstory.text import times

Ask = Callable[[ExchangeRequest[Change]], ExchangeReply[Change]]


class Link(msgspec.Struct):
    """What a replica remembers of its hub."""

    hub: str = ""
    name: str = ""
    read_only: bool = False
    names: dict[str, str] = {}
    after: int = 0
    witness: Witness = Witness()
    lost: Witness | None = None  # until all that a restored hub may lack has been sent
    exchanged_at: int | None = None
    error: str | None = None


class Counts(NamedTuple):
    sent: int = 0
    received: int = 0
    restored: bool = False


def load(store: Store) -> Link | None:
    state = outbox.link(store)
    return msgspec.json.decode(state, type=Link) if state else None


def save(store: Store, link: Link) -> None:
    outbox.save_link(store, msgspec.json.encode(link).decode())


def start(store: Store, link: Link) -> Link:
    """Begins anew with a hub, which is owed all that this device has written."""
    with store.writing():
        outbox.unlink(store)
        save(store, link)
        outbox.fill(store, vouched=0)
    return link


def run(store: Store, ask: Ask, *, relay: bool = False) -> Counts:
    """The caller sees to it that one runs at a time."""
    link = load(store) or start(store, Link())
    parcel, counts = outbox.Parcel(), Counts()
    while True:
        reply = ask(
            ExchangeRequest(
                store.device, relay, link.after, link.witness, link.lost, parcel.changes, tolerant=True
            )
        )
        if reply.restored:
            if not link.witness.head and not link.after:
                raise HubError("The hub says that it lacks changes which this device never had from it.")
            _start_over(store, link, relay)
            parcel, counts = outbox.Parcel(), counts._replace(restored=True)
            continue
        if parcel.changes and not reply.accepted and reply.after <= link.after:
            raise HubError("The hub refuses this device's changes, and has nothing new that would say why.")
        sent = len(parcel.changes) if reply.accepted else 0
        counts = Counts(counts.sent + sent, counts.received + len(reply.changes), counts.restored)
        with store.writing():
            if reply.accepted:
                outbox.delivered(store, parcel.whole, parcel.partial)
            parcel = _take(store, link, reply)
            save(store, link)
        if not reply.more and not parcel.changes:
            return counts


def _take(store: Store, link: Link, reply: ExchangeReply[Change]) -> outbox.Parcel:
    """Stores a reply, and returns what to send next."""
    replica.take(store, reply.changes)
    link.name, link.read_only, link.names = reply.name, reply.read_only, link.names | reply.names
    link.after, link.witness = reply.after, reply.witness
    if reply.more:
        return outbox.Parcel()
    if reply.read_only:
        outbox.withhold_erasures(store)
    # Before anything is sent, so that text which was purged while this device was away never leaves it.
    splitting.follow(store)
    purges.settle(store)
    known.join_clones(store)  # only now, for nothing can be merged with a purged project
    parcel = outbox.Parcel() if reply.read_only else outbox.gather(store, reply.vouched)
    if not reply.tolerant:
        parcel.changes = list(filter(None, map(for_first_release, parcel.changes)))
    if not parcel.changes:
        outbox.delivered(store, parcel.whole)
        link.lost, link.exchanged_at, link.error = None, times.now(), None
    return parcel


def _start_over(store: Store, link: Link, relay: bool) -> None:
    """The hub was restored from a backup. Which changes it lost is not known, so it is offered all of them."""
    link.lost = max(link.witness, link.lost or link.witness, key=lambda witness: witness.clock)
    link.after, link.witness = 0, Witness()
    with store.writing():
        outbox.fill(store, link.lost.clock)
        if relay:
            forget_positions(store)
        save(store, link)


def forget_positions(store: Store) -> None:
    """The agents' logs will be read from their beginnings."""
    with store.writing():
        for path in sources.stamps(store, "log"):
            sources.drop(store, path)
