"""Taking in a page of the hub's log, whatever is in it. A change that cannot be stored is set aside."""

from collections.abc import Sequence

from backstory.store import journal
from backstory.store.database import Store
from backstory.store.sync import faults, replica, set_aside
from backstory.store.sync.changes import Change, RecordChange, SessionChange, StepChange

# The order in which `replica.take` stores a page, which must also hold between its parts.
_ORDER: dict[type, int] = {RecordChange: 0, SessionChange: 1}


def take(store: Store, changes: Sequence[Change]) -> None:
    """Stores the sound changes, within a transaction."""
    checked = [(change, faults.of(change)) for change in changes]
    bad = [(change, reason) for change, reason in checked if reason]
    sound = [change for change, reason in checked if not reason]
    set_aside.drop(store, sound)
    bad += _take_apart(store, sorted(sound, key=lambda change: _ORDER.get(type(change), len(_ORDER))))
    for change, reason in bad:
        set_aside.add_incoming(store, change, reason)
    if lacking := set_aside.lacking_sessions(store):
        for change in sound:
            if isinstance(change, StepChange) and change.session in lacking:
                set_aside.add_incoming(store, change, faults.WITHOUT_SESSION)


def _take_apart(store: Store, changes: Sequence[Change]) -> list[tuple[Change, str]]:
    """Takes all at once or, if that fails, each half. Returns the changes that fail alone, with the cause."""
    if not changes or not (cause := journal.failure(store, lambda: replica.take(store, changes))):
        return []
    if not (half := len(changes) // 2):
        return [(changes[0], f"It cannot be stored: {cause}.")]
    return _take_apart(store, changes[:half]) + _take_apart(store, changes[half:])
