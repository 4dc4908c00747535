"""Relaying: a device that keeps no sessions reads and cleans its logs, and the hub stores them in its name."""

from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from backstory.archive.ingest import batch
from backstory.archive.ingest.batch import Pending
from backstory.errors import InvalidInputError
from backstory.store.database import Store
from backstory.store.sync import kept_off, replica, set_aside
from backstory.store.sync.changes import SESSION_FACTS, DeviceId, SessionChange, StepId, Time
from backstory.store.sync.outbox import PARCEL_CHANGES, PARCEL_CHARS


class Delivery(msgspec.Struct):
    device: DeviceId
    sessions: list[Pending]


def deliveries(store: Store, pendings: Sequence[Pending]) -> Iterator[Delivery]:
    """In pieces that fit the hub's limits, and without the projects that are kept off it."""
    delivery, count, chars = Delivery(store.device, []), 0, 0
    for pending in _shareable(store, pendings):
        try:
            _check(pending, store.device)
        except InvalidInputError as error:
            set_aside.add_queued(store, "session", f"{pending.agent}/{pending.session}", str(error))
            continue
        piece = Pending(pending.agent, pending.session, pending.at, pending.facts)
        piece.rereading, piece.after, piece.former_ids = pending.rereading, pending.after, pending.former_ids
        delivery.sessions.append(piece)
        for step in pending.steps.values():
            if count >= PARCEL_CHANGES or chars >= PARCEL_CHARS:
                yield delivery
                piece = replace(piece, steps={}, after=next(reversed(piece.steps), piece.after))
                delivery, count, chars = Delivery(store.device, [piece]), 0, 0
            piece.steps[step.id] = step
            count, chars = count + 1, chars + len(step.text) + len(step.paths or "")
        # These speak of any of the session's steps, so they go with the last.
        piece.failures, piece.rewinds, piece.standing = pending.failures, pending.rewinds, pending.standing
        piece.disowned, piece.imported, piece.origin = pending.disowned, pending.imported, pending.origin
    if delivery.sessions:
        yield delivery


def _shareable(store: Store, pendings: Sequence[Pending]) -> Iterator[Pending]:
    private = kept_off.Projects(store).ids
    for pending in pendings:
        name, parent = (f"{pending.agent}/{each}" for each in (pending.session, pending.facts.get("parent")))
        if private.isdisjoint((name, parent, pending.facts.get("project"))):
            yield pending
        else:
            # Later lines of its log may not say where it runs.
            kept_off.add(store, name)
            private.add(name)


def receive(index: Store, delivery: Delivery) -> None:
    for pending in delivery.sessions:
        _check(pending, delivery.device)
    batch.save(replica.acting_as(index, delivery.device), delivery.sessions)


def _check(pending: Pending, device: str) -> None:
    """What is stored here goes into the log, so it must be something that every device can read."""
    facts = {name: value for name, value in pending.facts.items() if name in SESSION_FACTS}
    session = {"kind": "unknown", **facts, "started_at": pending.facts.get("at")}
    try:
        msgspec.convert(
            session | {"id": f"{pending.agent}/{pending.session}", "device": device, "clock": 0},
            SessionChange,
        )
        msgspec.convert(pending.at, Time)
        msgspec.convert([step[:2] for step in pending.steps.values()], list[tuple[StepId, Time]])
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"That is not a session as a relay sends it: {error}") from None
