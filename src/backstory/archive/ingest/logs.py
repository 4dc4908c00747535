"""Reading what is new in the agents' logs into the archive."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, nullcontext

from backstory.agents import Agent
from backstory.agents.kit.layout import Source
from backstory.archive.ingest.batch import Batch, Save, save
from backstory.archive.ingest.parcels import Job, ReadParcel, parcels
from backstory.archive.ingest.sieve import Sieve
from backstory.settings import Settings
from backstory.store import versions
from backstory.store.archive import sources
from backstory.store.database import Store

# Below this, starting other processes takes longer than they save.
BULK_BYTES = 64 << 20
_LEAST_BATCH_BYTES = 24 << 20


def ingest(
    store: Store,
    settings: Settings,
    changed: Sequence[tuple[Agent, Source]],
    advance: Callable[[int], None],
    save: Save = save,
) -> int:
    """Returns how many sessions changed. `advance` is told the size of each log that is done."""
    sieve = Sieve(store, settings)  # first: it has logs read anew whose exclusion was lifted
    jobs = [Job(each.path, _reading(store, agent, each), each.stamp, each.size) for agent, each in changed]
    # Of a log that was read to its end before, only a little is new.
    bulk = sum(job.size for job in jobs if not job.reading.stamp) >= BULK_BYTES
    batch, sizes = Batch(store, save), (job.size for job in jobs)
    stored, waiting, left = 0, 0, sum(job.size for job in jobs)  # in bytes of logs
    with sources.in_bulk(store) if bulk else nullcontext(), closing(_read(jobs, bulk)) as read:
        for parcel in read:
            if parcel.reading:
                batch.take(sieve.kept(parcel.pending, parcel.reading.path), parcel.reading)
            size = next(sizes) if parcel.last else 0
            waiting, left = waiting + size, left - size
            # Small batches first and last: storing starts early, and little is left once the helpers are done.
            if batch.is_full or (bulk and waiting >= max(_LEAST_BATCH_BYTES, min(stored, left))):
                batch.commit()
                stored, waiting = stored + waiting, 0
            if parcel.last:
                advance(size)
        batch.commit()
    return len(batch.changed)


def _reading(store: Store, agent: Agent, source: Source) -> sources.Reading:
    """How far the log was read. Another version's cursor is of no use, so the log is then read from the top."""
    name, reader = sources.name(source.path), versions.reader(agent.reader)
    if (stored := sources.get(store, name)) and stored.reader == reader:
        return stored
    # A log that is new here may have been moved, so its session can be stored already.
    return sources.Reading(name, agent.name, "log", "", reader=reader, rereading=True)


def _read(jobs: Sequence[Job], bulk: bool) -> Generator[ReadParcel, None, None]:
    if bulk and (os.cpu_count() or 1) > 1:
        from backstory.archive.ingest.helpers import shared_out

        yield from shared_out(jobs)
    else:
        for job in jobs:
            yield from parcels(job)
