"""Matching what a log says of earlier steps to the stored ones. An id means the text that the log now has under it."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain

from msgspec.structs import replace

from backstory.archive.ingest.cleaning import step_id
from backstory.archive.ingest.pending import Pending
from backstory.store.archive import moves, rewrites, sessions, step_writing, steps
from backstory.store.database import Store
from backstory.store.erasure.guard import Guard


def under_former_ids(store: Store, pending: Pending, guard: Guard) -> Pending:
    """The same steps, but with the ids that an earlier reader stored them under, or that they were purged under."""
    if not pending.former_ids:
        return pending
    stored = steps.times(store, [*pending.former_ids, *pending.former_ids.values()])
    purged = guard.purged(each for each in pending.former_ids.values() if each.startswith("trn_"))
    # A former id may have named several steps, and the time tells which of them was stored.
    ids = {
        new: old
        for new, old in pending.former_ids.items()
        if new in pending.steps and new not in stored
        if old in purged or stored.get(old) == pending.steps[new].at
    }
    renamed = [step._replace(id=ids.get(step.id, step.id)) for step in pending.steps.values()]
    return replace(pending, steps={step.id: step for step in renamed})


def mark_failures(
    store: Store, session: int, pending: Pending, renamed: Mapping[str, str], guard: Guard, clock: int
) -> None:
    now = _present_ids(store, [session], (step for step, _ in pending.failures), pending, renamed)
    failures = [(now.get(step, step), line) for step, line in pending.failures]
    redacted = guard.redactions(step for step, _ in failures)
    for step, line in failures:
        step_writing.mark_failed(store, step, line, clock, anew=pending.rereading and step not in redacted)


def take_back(
    store: Store, session: int, pending: Pending, renamed: Mapping[str, str], clock: int
) -> set[int]:
    """Applies what the log takes back to a session and its other parts, and returns those that it looked at."""
    if not pending.rewinds and pending.standing is None:
        return set()
    parts = moves.with_parts(store, pending.session, pending.agent)
    keys = [*(pending.standing or ()), *(key for each in pending.rewinds for key in (each.first, each.last))]
    ids = {key: (step_id("trn", pending.agent, key), step_id("act", pending.agent, key)) for key in keys}
    now = _present_ids(store, parts, chain(*ids.values()), pending, renamed)
    ids = {key: (now.get(turn, turn), now.get(action, action)) for key, (turn, action) in ids.items()}
    for rewound in pending.rewinds:
        step_writing.rewind(store, parts, ids[rewound.first], ids[rewound.last], clock)
    if pending.standing is not None:
        standing = {each for key in pending.standing for each in ids[key]}
        for part in parts:
            step_writing.restate(store, part, standing, clock)
    for part in set(parts) - {session}:
        sessions.touch(store, part, clock)
    return set(parts)


def _present_ids(
    store: Store, parts: Collection[int], ids: Iterable[str], pending: Pending, renamed: Mapping[str, str]
) -> dict[str, str]:
    """For those of the ids under which the log has had other text, the id of the latest."""
    earlier = [each for each in ids if each not in pending.steps]
    return {old: new for part in parts for old, new in rewrites.latest(store, part, earlier).items()} | dict(
        renamed
    )
