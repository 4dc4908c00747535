"""Reading one log into parcels, each of which can be stored by itself."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from backstory import log
from backstory.agents import named
from backstory.agents.kit.events import BadRecord, Checkpoint, Event, Unknown
from backstory.archive.ingest.pending import Collector, Pending
from backstory.store.archive.sources import Reading
from backstory.text.clean import printable
from backstory.text.secrets.redact import redact

_EVENTS_AHEAD = 500
_MOST_TYPES = 50  # for one log
_TYPE_NAME = re.compile(r"[A-Za-z][\w./:-]{0,79}", re.ASCII)


class Job(NamedTuple):
    path: str
    reading: Reading  # how far the log was read before
    stamp: str
    size: int


class ReadParcel(NamedTuple):
    pending: list[Pending]
    reading: Reading | None  # None if the log was moved or deleted since it was listed
    last: bool = False


def parcels(job: Job) -> Iterator[ReadParcel]:
    reading = job.reading
    reading = reading._replace(
        stamp="", failed=False, problem=reading.problem if reading.bad_records else None
    )
    collector, agent = Collector(reading.rereading), reading.agent
    bad_records, problem, unknown = 0, None, Counter[str]()
    try:
        file_time = os.stat(job.path).st_mtime_ns // 1_000_000
        for event in _read_ahead(named(agent).read_log(job.path, reading.cursor)):
            if isinstance(event, BadRecord):
                bad_records, problem = bad_records + 1, event.reason
            elif isinstance(event, Unknown):
                unknown[event.type] += 1
            elif isinstance(event, Checkpoint):
                anew = reading._replace(bad_records=0, problem=None, unknown_types=None)
                earlier = anew if event.restarted else reading
                reading = reading._replace(
                    cursor=event.cursor,
                    bad_records=earlier.bad_records + bad_records,
                    problem=problem or earlier.problem,
                    unknown_types=_counted(earlier.unknown_types, unknown),
                )
                bad_records, unknown = 0, Counter()
                yield ReadParcel(collector.drain(), reading)
            else:
                collector.add(agent, event, file_time)
    except Exception as error:  # whatever is wrong with one file, the others are still read
        if isinstance(error, FileNotFoundError) and not os.path.exists(job.path):
            yield ReadParcel([], None, last=True)
            return
        reading = reading._replace(failed=True, problem=redact(printable(log.cause(error))))
    # With its stamp stored, a bad file is tried again only when it changes.
    yield ReadParcel(
        collector.drain(),
        reading._replace(stamp=job.stamp, rereading=reading.rereading and reading.failed),
        last=True,
    )


def _read_ahead(events: Iterator[Event]) -> Iterator[Event]:
    """The same events. Reading and cleaning in long turns keeps each one's code and tables in the CPU's cache."""
    waiting: list[Event] = []
    try:
        for event in events:
            waiting.append(event)
            if type(event) is Checkpoint or len(waiting) >= _EVENTS_AHEAD:
                yield from waiting
                waiting.clear()
    except Exception:
        yield from waiting
        raise
    yield from waiting


def _counted(stored: str | None, unknown: Counter[str]) -> str | None:
    """The stored counts of unknown types, with these added. What does not look like a type's name is not kept."""
    counts = Counter(json.loads(stored or "{}"))
    for name, records in unknown.items():
        is_name = _TYPE_NAME.fullmatch(name) and redact(name) == name
        counts[name if is_name and (name in counts or len(counts) < _MOST_TYPES) else "(other)"] += records
    return json.dumps(counts) if counts else None
