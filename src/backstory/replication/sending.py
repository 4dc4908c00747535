"""Choosing what to send next, so that a change which cannot travel does not hold up the others."""

from backstory.replication.protocol import ExchangeReply, HubError, RefusedError
from backstory.store.database import Store
from backstory.store.records.erasures import ERASURES
from backstory.store.sync import faults, outbox, set_aside
from backstory.store.sync.changes import Change, RecordChange, for_first_release
from backstory.store.sync.outbox import PARCEL_CHANGES, Parcel

# More refusals than this in one exchange are no fault of single changes.
_MOST_REFUSALS = 20


class Sender:
    """The parcels of one exchange.

    A proxy, or a hub of the first release, refuses a parcel without saying which change is at fault. Parcels
    are then halved until one change is left.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._size = PARCEL_CHANGES
        self._refused: dict[str, str] = {}  # reasons by id
        self._erasures: list[str] = []  # that are among them

    def gather(self, reply: ExchangeReply[Change]) -> Parcel:
        """The next parcel, which has no changes once nothing that can be sent is waiting."""
        while True:
            parcel = outbox.gather(self._store, reply.vouched, self._size)
            is_last = not parcel.is_full
            set_aside.drop(self._store, parcel.changes)
            parcel.changes = self._sound(parcel.changes)
            if not reply.tolerant:
                parcel.changes = list(filter(None, map(for_first_release, parcel.changes)))
            if parcel.changes:
                return parcel
            outbox.delivered(self._store, parcel.whole, parcel.partial)
            if is_last:
                return Parcel()

    def _sound(self, changes: list[Change]) -> list[Change]:
        reasons = (self._refused.get(each.id) or faults.on_the_way(each) for each in changes)
        bad = {at: reason for at, reason in enumerate(reasons) if reason}
        bad |= dict.fromkeys(faults.orphans(changes, bad), faults.WITHOUT_SESSION)
        for at, reason in bad.items():
            set_aside.add_outgoing(self._store, changes[at], reason)
        return [each for at, each in enumerate(changes) if at not in bad]

    def accepted(self, parcel: Parcel, refused: dict[int, str]) -> None:
        """Settles a parcel that the hub took, but for the changes at the indexes in `refused`."""
        outbox.delivered(self._store, parcel.whole, parcel.partial)
        for at, change in enumerate(parcel.changes):
            if at in refused:
                self._note(change, f"The hub refused it. {refused[at]}")
                set_aside.add_outgoing(self._store, change, self._refused[change.id])
        self._size = min(2 * self._size, PARCEL_CHANGES)

    def refused(self, parcel: Parcel, error: RefusedError) -> None:
        """Makes the next parcel smaller, or leaves out the one change that this one was made for."""
        if not parcel.changes or len(self._refused) >= _MOST_REFUSALS:
            raise error
        if self._size > 1:
            self._size = max(min(self._size, len(parcel.changes)) // 2, 1)
        else:  # before a step comes its session
            self._note(parcel.changes[-1], str(error))

    def _note(self, change: Change, reason: str) -> None:
        self._refused[change.id] = reason
        if isinstance(change, RecordChange) and change.kind in ERASURES:
            self._erasures.append(change.id)

    def finish(self) -> None:
        """Fails if a purge or redaction was refused. Each exchange tries it again, for the hub still has the text."""
        if self._erasures:
            with self._store.writing():
                set_aside.queue_again(self._store, self._erasures)
            raise HubError(f"A purge or redaction did not reach the hub. {self._refused[self._erasures[0]]}")
