"""This device and its hub: joining, exchanging and leaving. Cheap to import where there is no hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from backstory import log
from backstory.errors import BackstoryError, InvalidInputError
from backstory.replication import membership
from backstory.replication.membership import Membership
from backstory.store.database import Store, new_id
from backstory.store.erasure import own_backups
from backstory.system.locks import holding
from backstory.text import times
from backstory.text.clean import counted, one_line


class ExchangeReport(NamedTuple):
    sent: int = 0
    received: int = 0
    restored: bool = False  # the hub had lost changes, and was offered all of them again
    error: str | None = None


class LinkState(NamedTuple):
    url: str
    relay: bool
    name: str
    read_only: bool
    last_exchange: str | None  # in ISO 8601
    waiting: int  # records, sessions and recalls
    kept_off: int  # projects
    error: str | None
    set_aside: list[dict[str, str]]  # the changes that could not be taken in or sent


def join(store: Store, given: Membership, *, insecure: bool = False) -> LinkState:
    """Checks the token with the hub. Nothing else is sent before the next exchange."""
    from backstory.replication import client, exchange, protocol
    from backstory.store.sync import copied

    if not (given.token.isascii() and given.token.replace("_", "").isalnum() and len(given.token) < 200):
        raise InvalidInputError("That is not a token. Make one with `backstory hub token DEVICE` on the hub.")
    joined = given._replace(url=client.checked_url(given.url, insecure=insecure))
    device = store.device
    with client.Client(joined) as hub:
        try:
            welcome = hub.post("join", protocol.Greeting(device, joined.relay), protocol.Welcome)
        except protocol.DeniedError:
            # The hub may know this id under another name, as it does that of a copied home.
            device = new_id("dev")
            welcome = hub.post("join", protocol.Greeting(device, joined.relay), protocol.Welcome)
    with holding(store.home, "hub", wait=-1), store.writing():
        was_relay, link = membership.is_relay(store.home), exchange.load(store)
        if not link or link.hub != welcome.hub or was_relay != joined.relay:
            old = link or exchange.Link(welcome.hub)
            moved = old.hub != welcome.hub and not joined.relay
            link = exchange.start(
                store, exchange.Link(welcome.hub, names=old.names, former=old.former, moved=moved)
            )
            if was_relay:
                exchange.forget_positions(store)
        if device != store.device:
            link.former = [*link.former, store.device]
            copied.become(store, device)
        link.name, link.read_only, link.error = welcome.name, welcome.read_only, None
        exchange.save(store, link)
        membership.save(store.home, joined)
    return _state(store)


def leave(store: Store) -> None:
    """All that is stored here stays, and so does all that the hub has."""
    from backstory.replication import exchange
    from backstory.store.sync import outbox

    if not membership.is_joined(store.home):
        raise InvalidInputError("This device has not joined a hub.")
    with holding(store.home, "hub", wait=-1), store.writing():
        if membership.is_relay(store.home):
            exchange.forget_positions(store)
        outbox.unlink(store)
        membership.remove(store.home)


def retry(store: Store) -> ExchangeReport:
    """Exchanges, and tries again all that was set aside."""
    from backstory.replication.exchange import retry

    with holding(store.home, "hub", wait=-1):
        retry(store, relay=membership.load(store.home).relay)
    return exchange(store)


def include(store: Store, project: str) -> None:
    """Ends keeping a project off the hub."""
    from backstory.replication.exchange import forget_positions
    from backstory.store.sync import kept_off

    with store.writing():
        kept_off.remove(store, project)
        if membership.is_relay(store.home):
            forget_positions(store)


def exchange(store: Store) -> ExchangeReport:
    """Sends and receives what is new, if there is a hub, and clears the traces of what was erased."""
    report = ExchangeReport()
    if membership.is_joined(store.home):
        from backstory.replication import client
        from backstory.replication.exchange import run

        try:
            with talking(store), client.Client(joined := membership.load(store.home)) as hub:
                report = ExchangeReport(*run(store, hub.exchange, relay=joined.relay))
        except BackstoryError as error:
            report = ExchangeReport(error=str(error))
    own_backups.wipe_all(store)
    return report


@contextmanager
def talking(store: Store) -> Iterator[None]:
    """One exchange runs at a time, and its failure is kept for `status`."""
    from backstory.replication.exchange import load, save

    with holding(store.home, "hub", wait=-1):
        try:
            yield
        except BackstoryError as error:
            log.write(store.home, "warning", "hub", str(error))
            if link := load(store):
                link.error = str(error)
                save(store, link)
            raise


def state(store: Store) -> LinkState | None:
    return _state(store) if membership.is_joined(store.home) else None


def _state(store: Store) -> LinkState:
    from backstory.replication.exchange import Link, load
    from backstory.store.sync import kept_off, outbox, set_aside

    joined, link = membership.load(store.home), load(store) or Link()
    waiting, private = outbox.count(store), len(kept_off.projects(store))
    at = times.iso(link.exchanged_at) if link.exchanged_at else None
    aside = [each._asdict() for each in set_aside.listed(store)]
    return LinkState(
        joined.url, joined.relay, link.name, link.read_only, at, waiting, private, link.error, aside
    )


def describe(state: LinkState) -> str:
    """One line, for `status`."""
    role = " ".join(filter(None, ("read-only" * state.read_only, "relay" if state.relay else "device")))
    at = state.last_exchange and times.minute(times.parse(state.last_exchange))
    parts = [
        f"{state.url} as {role} {state.name}".rstrip(),
        f"last exchange {at}" if at else "no exchange yet",
        f"{counted(state.waiting, 'change')} {'staying here' if state.read_only else 'waiting'}",
        *([f"{counted(state.kept_off, 'project')} kept off"] if state.kept_off else []),
        *([describe_set_aside(state)] if state.set_aside else []),
    ]
    return "; ".join(parts) + (f". Last error: {state.error}" if state.error else "")


def describe_set_aside(state: LinkState) -> str:
    first = state.set_aside[0]
    way = "from the hub" if first["direction"] == "in" else "not sent"
    return (
        f"{counted(len(state.set_aside), 'change')} set aside, "
        f"such as {one_line(first['id'], 80)}, {way} ({first['reason'].rstrip('.')})"
    )


def device_names(store: Store) -> dict[str, str]:
    """By id, as of the last exchange."""
    if not membership.is_joined(store.home):
        return {}
    from backstory.replication.exchange import Link, load

    return (load(store) or Link()).names
