"""Putting the steps that a second reading finds between the stored ones.

Later steps move to make room. A step that moves takes a new clock, so every replica moves it too.
"""

from collections.abc import Iterator, Mapping, Sequence

from backstory.store.archive import step_writing, steps
from backstory.store.archive.steps import NewStep, PlacedStep
from backstory.store.database import Store


def insert(
    store: Store,
    session: int,
    read: Sequence[NewStep],
    numbers: Mapping[str, int],
    after: int | None,
    clock: int,
) -> bool:
    """Stores those of a log's steps that have no number yet, and returns whether there were any.

    `numbers` are those of the stored steps, and `after` is that of the step which the log has before them all.
    """
    base, end = steps.span(session)
    found = list(_places(store, read, numbers, after or base, end))
    if not found:
        return False
    # Starting at `after` uses up any room that an earlier part of the log left there.
    start = after if after and not steps.placed(store, after + 1, after + 1) else found[0][0]
    reach = max(found[-1][0], *numbers.values(), base)
    if store.value("SELECT 1 FROM displaced_steps WHERE number BETWEEN ? AND ?", (base, end)):
        # Two devices wrote these at the same positions. All get positions of their own, so all agree on the order.
        store.run("DELETE FROM displaced_steps WHERE number BETWEEN ? AND ?", (base, end))
        start, reach = base, end
    ordered = [(base + step.position, 0, step) for step in steps.placed(store, start + 1, reach)]
    ordered += [(number, 1, PlacedStep(0, clock, *step, rewound=False)) for number, step in found]
    run = [step for _, _, step in sorted(ordered, key=lambda each: each[:2])]
    moved = _numbered(run, start - base + 1, clock)
    if steps.placed(store, reach + 1, start + len(run), limit=1):
        rest = steps.placed(store, reach + 1, end)
        # A long log is read in parts. Spare room keeps the rest from moving again for each of them.
        moved += _numbered(rest, start - base + len(run) + 1 + len(rest) // 2, clock)
        reach = end
    step_writing.remove(store, start + 1, reach)
    step_writing.place(store, session, moved)
    return True


def _places(
    store: Store, read: Sequence[NewStep], numbers: Mapping[str, int], previous: int, end: int
) -> Iterator[tuple[int, NewStep]]:
    """Each new step, with the number of the stored step that it follows."""
    waiting: list[NewStep] = []
    for step in [*read, None]:
        if step and step.id not in numbers:
            waiting.append(step)
        elif (following := numbers[step.id] if step else end) > previous:
            for new in waiting:
                previous = _last_earlier(store, new.at, previous, following)
                yield previous, new
            previous, waiting = following, []


def _last_earlier(store: Store, at: int, previous: int, following: int) -> int:
    """Goes past the stored steps between two numbers that are earlier than `at`: this reading lacks them."""
    sql = """SELECT coalesce(max(number), ?1) FROM steps WHERE number > ?1 AND number < coalesce(
                 (SELECT number FROM steps WHERE number > ?1 AND number < ?2 AND at >= ?3 ORDER BY number), ?2)"""
    return int(store.value(sql, (previous, following, at)))


def _numbered(run: Sequence[PlacedStep], first: int, clock: int) -> list[PlacedStep]:
    return [step._replace(position=position, clock=clock) for position, step in enumerate(run, first)]
