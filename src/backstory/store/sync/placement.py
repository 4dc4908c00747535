"""Putting other devices' steps where they belong.

A step claims the position that it was written at. If one session was continued on two devices, two steps claim
one position. Every replica then orders them by claim, time and id, and remembers the claims of those it moved.
"""

import json
from collections.abc import Sequence
from typing import cast

from backstory.model import Role
from backstory.store.archive import step_writing, steps
from backstory.store.archive.steps import PlacedStep
from backstory.store.database import Store
from backstory.store.sync.changes import StepChange


def as_change(step: PlacedStep, device: str, session: str, claim: int) -> StepChange:
    return StepChange(
        step.id, device, step.clock, session, claim, step.at, step.role, step.text,
        step.label, step.paths, step.failure, step.rewound,
    )  # fmt: skip


def from_change(step: StepChange) -> PlacedStep:
    return PlacedStep(
        step.position, step.clock, step.id, step.at, cast(Role, step.role), step.label, step.paths, step.text,
        step.failure, step.rewound,
    )  # fmt: skip


def claims(store: Store, session: int) -> dict[str, int]:
    """The positions claimed by those of a session's steps that lie elsewhere."""
    sql = "SELECT id, position FROM displaced_steps WHERE number BETWEEN ? AND ?"
    return dict(store.rows(sql, steps.span(session)))


def take(store: Store, session: int, new: Sequence[PlacedStep]) -> set[int]:
    """Stores the steps, each in place of any older version of it. Returns the sessions that changed."""
    sql = "SELECT s.id, number, clock FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value"
    stored = {row[0]: row[1:] for row in store.rows(sql, (json.dumps([step.id for step in new]),))}
    new = [step for step in new if step.id not in stored or _replaces(store, session, step, *stored[step.id])]
    if not new:
        return set()
    replaced = [stored[step.id][0] for step in new if step.id in stored]
    for number in replaced:
        step_writing.remove(store, number, number)
        store.run("DELETE FROM displaced_steps WHERE number = ?", (number,))
    numbers = {steps.number_of(session, step.position) for step in new}
    taken = "SELECT 1 FROM json_each(?) j CROSS JOIN steps ON number = j.value LIMIT 1"
    if len(numbers) < len(new) or claims(store, session) or store.value(taken, (json.dumps(list(numbers)),)):
        _arrange(store, session, new)
    else:
        step_writing.place(store, session, sorted(new))
    return {session, *map(steps.session_of, replaced)}


def _replaces(store: Store, session: int, step: PlacedStep, number: int, clock: int) -> bool:
    # Of two versions with one clock, the hub keeps one, and that one stands.
    if step.clock != clock:
        return step.clock > clock
    return steps.session_of(number) != session or steps.placed(store, number, number) != [step]


def _arrange(store: Store, session: int, new: Sequence[PlacedStep]) -> None:
    first, last = steps.span(session)
    claimed, stored = claims(store, session), steps.placed(store, first, last)
    wanted = [*(step._replace(position=claimed.get(step.id, step.position)) for step in stored), *new]
    arranged: list[PlacedStep] = []
    displaced = []
    for step in sorted(wanted, key=lambda each: (each.position, each.at, each.id)):
        position = max(step.position, arranged[-1].position + 1 if arranged else 0)
        arranged.append(step._replace(position=position))
        if position != step.position:
            displaced.append((first + position, step.id, step.position))
    same = next((at for at, old in enumerate(stored) if old != arranged[at]), len(stored))
    if same < len(stored):
        step_writing.remove(store, first + stored[same].position, last)
        # How far it was sent is a position too.
        store.run(
            "UPDATE outbox SET done = 0, edits = edits + 1 WHERE type = 'session' AND NOT held AND done > 0"
        )
    step_writing.place(store, session, arranged[same:])
    store.run("DELETE FROM displaced_steps WHERE number BETWEEN ? AND ?", (first, last))
    store.run_many("INSERT INTO displaced_steps VALUES (?, ?, ?)", displaced)
