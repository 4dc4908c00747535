"""Reading what is new in the agents' logs into the archive."""

import os
from collections.abc import Callable, Sequence

from backstory import log
from backstory.agents import Agent
from backstory.agents.events import BadRecord, Checkpoint
from backstory.agents.layout import Source
from backstory.archive.batch import Batch, Save, save
from backstory.errors import StoreError
from backstory.store import sources
from backstory.store.database import Store
from backstory.text.redact import redact


def ingest(
    store: Store, changed: Sequence[tuple[Agent, Source]], advance: Callable[[int], None], save: Save = save
) -> int:
    """Returns how many sessions changed. `advance` is told the size of each log that is done."""
    batch = Batch(store, save)
    for agent, source in changed:
        _read(store, batch, agent, source)
        if batch.is_full:
            batch.commit()
        advance(source.size)
    batch.commit()
    return len(batch.changed)


def _read(store: Store, batch: Batch, agent: Agent, source: Source) -> None:
    reading = sources.get(store, source.path) or sources.Reading(source.path, agent.name, "log", "")
    reading = reading._replace(
        stamp="", failed=False, problem=reading.problem if reading.bad_records else None
    )
    bad_records, problem = 0, None
    try:
        file_time = os.stat(source.path).st_mtime_ns // 1_000_000
        for event in agent.read_log(source.path, reading.cursor):
            if isinstance(event, BadRecord):
                bad_records, problem = bad_records + 1, event.reason
            elif isinstance(event, Checkpoint):
                earlier = reading._replace(bad_records=0, problem=None) if event.restarted else reading
                reading = reading._replace(
                    cursor=event.cursor,
                    bad_records=earlier.bad_records + bad_records,
                    problem=problem or earlier.problem,
                )
                bad_records = 0
                batch.note(reading)
                if batch.is_full:
                    batch.commit()
            else:
                batch.add(agent.name, event, file_time)
    except StoreError:
        raise
    except FileNotFoundError:
        return  # moved or deleted since it was listed
    except Exception as error:  # whatever is wrong with one file, the others are still read
        reading = reading._replace(failed=True, problem=redact(log.cause(error)))
    # With its stamp stored, a bad file is tried again only when it changes.
    batch.note(reading._replace(stamp=source.stamp))
