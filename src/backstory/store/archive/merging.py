"""Merging the steps that were read from a log with those that are stored. No step is ever stored twice."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from backstory.model import Role
from backstory.store.archive import inserting, sessions, step_writing, steps, summaries
from backstory.store.archive.steps import NewStep, session_of
from backstory.store.database import Store
from backstory.text.secrets.lookalikes import MARK
from backstory.text.secrets.redact import redact


class _Stored(NamedTuple):
    id: str
    number: int
    role: Role
    label: str | None
    text: str
    paths: str | None
    failure: str | None


def add(
    store: Store,
    session: int,
    read: Sequence[NewStep],
    clock: int,
    *,
    rereading: bool = False,
    after: str | None = None,
) -> None:
    """Stores the steps that are new, and has the others take on a changed text or role.

    New steps go to the end or, when `rereading`, to their places in the log, where `read` follows the step `after`.
    """
    stored = _stored(store, [*(step.id for step in read), *filter(None, [after])])
    changed = _take_from_forks(store, session, read, stored)
    for step in read:
        if (old := stored.get(step.id)) and session_of(old.number) == session:
            if _update(store, old, step, clock, rereading):
                changed.add(session)
            if step.failure and not _only_redacts(old.failure, step.failure):
                step_writing.mark_failed(store, step.id, step.failure, clock, anew=rereading)
    own = {each.id: each.number for each in stored.values() if session_of(each.number) == session}
    kept = [step for step in read if step.id in own or step.id not in stored]
    previous = own.get(after or "")
    if not rereading or _only_extends(store, session, kept, own, previous):
        step_writing.append(store, session, [step for step in kept if step.id not in own], clock)
    elif inserting.insert(store, session, kept, own, previous, clock):
        changed.add(session)
    for each in changed:
        summaries.summarise(store, each)


def disown(store: Store, turns: Sequence[str], clock: int) -> None:
    """Makes notes of stored turns that neither the user nor the agent said. Their ids still open them."""
    changed = set()
    for old in _stored(store, turns).values() if turns else ():
        if old.role in ("user", "assistant"):
            (step,) = steps.placed(store, old.number, old.number)
            note = step._replace(role="marker", label=steps.label_of("note"), clock=clock)
            step_writing.replace(store, old.number, note)
            changed.add(session_of(old.number))
    for session in changed:
        sessions.touch(store, session, clock)
        summaries.summarise(store, session)


def _only_extends(
    store: Store, session: int, read: Sequence[NewStep], own: Mapping[str, int], previous: int | None
) -> bool:
    """Whether the log has its first new step right after the session's last stored one."""
    for step in read:
        if step.id not in own:
            return step_writing.last_number(store, session) == (previous or steps.span(session)[0])
        previous = own[step.id]
    return True


def _stored(store: Store, ids: Iterable[str]) -> dict[str, _Stored]:
    sql = """SELECT s.id, number, role, label, text, paths, failure
             FROM json_each(?) j JOIN steps s ON s.id = j.value"""
    return {each.id: each for each in store.select(_Stored, sql, (json.dumps(list(ids)),))}


def _take_from_forks(
    store: Store, session: int, read: Sequence[NewStep], stored: dict[str, _Stored]
) -> set[int]:
    """Removes the steps that a fork holds only because it was read before this session, its origin.

    They are removed from `stored` too. Returns the forks.
    """
    # A recall's text can be pasted anywhere, so it alone does not show a fork.
    holders = dict.fromkeys(
        session_of(stored[step.id].number) for step in read if step.id in stored and step.role != "recall"
    )
    forks = {
        holder
        for holder in reversed(holders)
        if holder != session and sessions.settle_copy(store, session, holder)
    }
    for step in read if forks else ():
        if step.id in stored and session_of(number := stored[step.id].number) in forks:
            step_writing.remove(store, number, number)
            del stored[step.id]
    return forks


def _update(store: Store, old: _Stored, step: NewStep, clock: int, rereading: bool) -> bool:
    """Returns whether the stored step changed."""
    texts = {"text": (old.text, step.text), "paths": (old.paths, step.paths)}
    changes: Mapping[str, object] = {
        name: new for name, (was, new) in texts.items() if not _only_redacts(was, new)
    }
    if rereading and (old.role, old.label) != (step.role, step.label):
        changes = {**changes, "role": step.role, "label": step.label}
    if changes:
        (placed,) = steps.placed(store, old.number, old.number)
        step_writing.replace(
            store, old.number, steps.PlacedStep(**{**placed._asdict(), **changes, "clock": clock})
        )
    return bool(changes)


def _only_redacts(stored: str | None, read: str | None) -> bool:
    """Whether a text is the stored one, apart from secrets that only one of the two readings knew.

    New ones are left to redaction records, whose spans would not fit a text that has shifted.
    """
    if stored == read or stored is None:
        return stored == read
    return stored.count(MARK) > (read or "").count(MARK) or redact(stored) == read
