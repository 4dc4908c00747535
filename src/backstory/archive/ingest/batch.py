"""Storing what was read, many sessions in one short transaction."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from itertools import chain

from msgspec.structs import replace

from backstory.agents.kit.events import Event
from backstory.archive.ingest import revising
from backstory.archive.ingest.moving import Router
from backstory.archive.ingest.pending import Collector, Pending
from backstory.store import projects, recalls
from backstory.store.archive import (
    imported,
    merging,
    moves,
    search_index,
    sessions,
    sources,
    summaries,
)
from backstory.store.database import Store
from backstory.store.erasure.guard import Guard

__all__ = ["Batch", "Pending", "Save", "save"]

# About a third of a second, which is how long a hook may have to wait to write.
_FULL_STEPS = 10_000
_FULL_CHARS = 4 << 20

# Stores what is pending, and returns the numbers of the sessions that it changed.
Save = Callable[[Store, Sequence[Pending]], set[int]]


def save(store: Store, batch: Sequence[Pending]) -> set[int]:
    with (
        store.writing(),
        search_index.deferred(store),
        summaries.counting_once(store),
        summaries.opening_once(store),
    ):
        clock, guard = store.tick(), Guard(store)
        saved = [
            (_save(store, pending, guard, clock), pending)
            for pending in (_told_apart(store, each) for each in batch)
            if not guard.is_purged(f"{pending.agent}/{pending.session}")
        ]
        # This reads a whole session, so it is done once however often the session was rewound.
        rewound = (numbers for numbers, each in saved if each.rewinds or each.standing is not None)
        for number in set(chain.from_iterable(rewound)):
            summaries.summarise(store, number)
    if guard.purged(each.origin for each in batch if each.origin):
        from backstory.store.erasure import purges  # slow to import

        purges.settle(store)  # for copies of it that an earlier reader stored
    return {number for numbers, _ in saved for number in numbers}


def _told_apart(store: Store, pending: Pending) -> Pending:
    if isinstance(parent := pending.facts.get("parent"), str):
        return replace(pending, session=sessions.id_of_child(store, pending.agent, pending.session, parent))
    return pending


def _save(store: Store, pending: Pending, guard: Guard, clock: int) -> set[int]:
    """Returns the numbers of the session, and of its other parts if something was taken back."""
    agent, pending = pending.agent, revising.under_former_ids(store, pending, guard)
    name = f"{agent}/{pending.session}"
    facts, read = guard.without_copies(
        name, pending.facts, list(pending.steps.values()), from_top=pending.rereading
    )
    number = sessions.save(store, agent, pending.session, guard.fields(name, facts), clock)
    new = guard.steps(guard.own_part(number, read) if pending.rereading else read)
    renamed = merging.add(
        store, number, new, clock, rereading=pending.rereading, after=pending.after, allow=guard.steps
    )
    merging.disown(store, number, pending.disowned, clock)
    if pending.origin:
        imported.note(store, number, pending.imported, pending.origin)
    revising.mark_failures(store, number, pending, renamed, guard, clock)
    recalls.claim(
        store, (step.text for step in new if step.role == "recall"), agent, moves.whole_id(pending.session)
    )
    return {number} | revising.take_back(store, number, pending, renamed, clock)


class Batch:
    def __init__(self, store: Store, save: Save = save) -> None:
        self._store, self._save = store, save
        self._events = Collector()
        self._router = Router(store, keeps_sessions=self._is_local)
        self._pending: list[Pending] = []
        self._readings: dict[str, sources.Reading] = {}
        self._projects: dict[tuple[str, str | None], str] = {}
        self._steps = self._chars = 0
        self.changed: set[int] = set()  # every session stored so far

    @property
    def _is_local(self) -> bool:
        return self._save is save

    @property
    def is_full(self) -> bool:
        return self._steps >= _FULL_STEPS or self._chars >= _FULL_CHARS

    def add(self, agent: str, event: Event, file_time: int) -> None:
        """An event that comes from no log."""
        self._events.add(agent, event, file_time)

    def take(self, collected: Iterable[Pending], reading: sources.Reading) -> None:
        """What was read, and the source's new position. They are stored together."""
        for pending in collected:
            self._pending.append(pending)
            self._steps += len(pending.steps) + 1
            self._chars += sum([len(step.text) for step in pending.steps.values()])
        self._readings[reading.path] = reading

    def commit(self) -> None:
        read = self._pending + self._events.drain()
        batch = [part for each in read for part in self._router.route(self._with_project(each))]
        if not batch and not self._readings:
            return
        # A relay's `save` talks to its hub, which no transaction should wait for.
        with self._store.writing() if self._is_local else nullcontext():
            self.changed |= self._save(self._store, batch)
            with self._store.writing():
                self._router.save()
                for reading in self._readings.values():
                    sources.save(self._store, reading)
        self._pending, self._readings = [], {}
        self._steps = self._chars = 0

    def _with_project(self, pending: Pending) -> Pending:
        """This may ask git, so it comes before the transaction."""
        if place := pending.place:
            if place not in self._projects:
                self._projects[place] = projects.of_directory(
                    self._store, place[0], logged_remote=place[1]
                ).id
            pending.facts["project"], pending.place = self._projects[place], None
        return pending
