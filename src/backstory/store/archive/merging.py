"""Merging the steps that were read from a log with those that are stored. No step is ever stored twice."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from backstory.model import Role
from backstory.store.archive import inserting, rewrites, sessions, step_writing, steps, summaries
from backstory.store.archive.steps import NewStep, session_of
from backstory.store.database import Store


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
    allow: Callable[[Iterable[NewStep]], list[NewStep]] = list,
) -> dict[str, str]:
    """Stores the steps that are new, and has the others take on a longer text or a new reader's wording and role.

    New steps go to the end or, when `rereading`, to their places in the log, where `read` follows the step `after`.
    Returns the id under which a step is stored, for each whose own id names other text. That id may have been
    purged or redacted too, so such steps go through `allow`.
    """
    stored = _stored(store, [*(step.id for step in read), *filter(None, [after])])
    if apart := _set_apart(store, session, read, stored, rereading):
        allowed = {step.id: step for step in allow(apart.values())}
        named = [allowed.get(apart[step.id].id) if step.id in apart else step for step in read]
        read = list({step.id: step for step in named if step}.values())
        stored = _stored(store, [*(step.id for step in read), *filter(None, [after])])
    changed = _take_from_forks(store, session, read, stored)
    for step in read:
        if (old := stored.get(step.id)) and session_of(old.number) == session:
            if _update(store, old, step, clock, rereading):
                changed.add(session)
            if step.failure and not rewrites.only_redacts(old.failure, step.failure):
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
    return {name: step.id for name, step in apart.items()}


def _set_apart(
    store: Store, session: int, read: Sequence[NewStep], stored: Mapping[str, _Stored], rereading: bool
) -> dict[str, NewStep]:
    """The steps whose ids name other text in the store, by those ids, as they are to be stored."""
    return {
        step.id: rewrites.set_apart(store, session, step)
        for step in read
        if (old := stored.get(step.id))
        and not rewrites.may_replace(old.text, old.paths, step, rereading=rereading)
    }


def disown(store: Store, session: int, turns: Sequence[str], clock: int) -> None:
    """Makes notes of a session's turns that neither the user nor the agent said. Their ids still open them."""
    stored = _stored(store, turns).values() if turns else ()
    spoken = [
        old for old in stored if old.role in ("user", "assistant") and session_of(old.number) == session
    ]
    for old in spoken:
        (step,) = steps.placed(store, old.number, old.number)
        note = step._replace(role="marker", label=steps.label_of("note"), clock=clock)
        step_writing.replace(store, old.number, note)
    if spoken:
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
    recalled = {session_of(each.number) for each in stored.values() if each.role == "recall"} - {session}
    forks |= {holder for holder in recalled if sessions.is_fork_of(store, holder, session)}
    for step in read if forks else ():
        if step.id in stored and session_of(number := stored[step.id].number) in forks:
            step_writing.remove(store, number, number)
            del stored[step.id]
    return forks


def _update(store: Store, old: _Stored, step: NewStep, clock: int, rereading: bool) -> bool:
    """Returns whether the stored step changed."""
    texts = {"text": (old.text, step.text), "paths": (old.paths, step.paths)}
    changes: Mapping[str, object] = {
        name: new for name, (was, new) in texts.items() if not rewrites.only_redacts(was, new)
    }
    if rereading and (old.role, old.label) != (step.role, step.label):
        changes = {**changes, "role": step.role, "label": step.label}
    if changes:
        (placed,) = steps.placed(store, old.number, old.number)
        step_writing.replace(
            store, old.number, steps.PlacedStep(**{**placed._asdict(), **changes, "clock": clock})
        )
    return bool(changes)
