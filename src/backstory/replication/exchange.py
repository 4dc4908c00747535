"""A replica's side of an exchange: read the log to its end, then send what is waiting.

Each reply is stored in one transaction with the place reached, and the hub passes over what it already has.
So either side can die at any moment, and the next exchange carries on.
"""

from collections.abc import Callable
from typing import NamedTuple

import msgspec

from backstory.replication.protocol import ExchangeReply, ExchangeRequest, HubError, RefusedError, Witness
from backstory.replication.sending import Sender
from backstory.store.archive import sources
from backstory.store.database import Store
from backstory.store.erasure import purges
from backstory.store.projects import known, splitting
from backstory.store.sync import copied, intake, outbox, set_aside
from backstory.store.sync.changes import Change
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
    former: list[str] = []  # the ids that this store had as a copy of another device's
    moved: bool = False  # until what it has from its previous hub has been sent
    offered: int = 0  # the clock up to which that was queued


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
    parcel, counts, sender = outbox.Parcel(), Counts(), Sender(store)
    while True:
        place = link.after, link.witness, link.lost
        try:
            reply = ask(ExchangeRequest(store.device, relay, *place, parcel.changes, True, link.moved))
        except RefusedError as error:
            sender.refused(parcel, error)
            parcel = outbox.Parcel()
            continue
        if reply.restored:
            if not link.witness.head and not link.after:
                raise HubError("The hub says that it lacks changes which this device never had from it.")
            _start_over(store, link, relay)
            parcel, counts = outbox.Parcel(), counts._replace(restored=True)
            continue
        if parcel.changes and not reply.accepted and reply.after <= link.after:
            raise HubError("The hub refuses this device's changes, and has nothing new that would say why.")
        sent = len(parcel.changes) - len(reply.refused) if reply.accepted else 0
        counts = Counts(counts.sent + sent, counts.received + len(reply.changes), counts.restored)
        with store.writing():
            if reply.accepted:
                sender.accepted(parcel, reply.refused)
            parcel = _take(store, link, reply, sender)
            save(store, link)
        if not reply.more and not parcel.changes:
            sender.finish()
            return counts


def _take(store: Store, link: Link, reply: ExchangeReply[Change], sender: Sender) -> outbox.Parcel:
    """Stores a reply, and returns what to send next."""
    intake.take(store, reply.changes)
    if link.former:
        copied.pass_over(store, reply.changes)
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
    if link.former:
        copied.take_over(store, link.former, reply.vouched)
    if link.moved and reply.vouched > link.offered and not reply.read_only:
        outbox.fill(store, reply.vouched)
        link.offered = reply.vouched
    parcel = outbox.Parcel() if reply.read_only else sender.gather(reply)
    if not parcel.changes:
        link.lost, link.moved, link.exchanged_at, link.error = None, False, times.now(), None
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


def retry(store: Store, *, relay: bool) -> None:
    """The next exchange tries again all that was set aside."""
    with store.writing():
        aside = set_aside.listed(store)
        set_aside.queue_again(store, [each.id for each in aside])
        if relay:
            forget_positions(store)
        if (link := load(store)) and any(each.direction == "in" for each in aside):
            set_aside.clear(store)  # what the log still holds of them is met again
            link.after = 0
            save(store, link)


def forget_positions(store: Store) -> None:
    """The agents' logs will be read from their beginnings."""
    with store.writing():
        for path in sources.stamps(store, "log"):
            sources.drop(store, path)
