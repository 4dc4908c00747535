"""Redoing what an older version derived, in short transactions that each save how far they got."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from backstory.store import journal, kinds, versions
from backstory.store.archive import profiles, search_index, steps, summaries
from backstory.store.database import Store
from backstory.store.erasure import redactions
from backstory.store.memory import suggestions
from backstory.store.projects import finding
from backstory.store.records import history
from backstory.store.upkeep import outdated
from backstory.store.upkeep.outdated import Version

# How long a transaction goes on taking further pages. A hook that has to write waits for it.
_STEP_SECONDS = 0.15


class _Stage(NamedTuple):
    """One pass through a table. `redo` is given the row ids of a page."""

    table: str
    redo: Callable[[Store, Sequence[int]], None]


class _Part(NamedTuple):
    stages: Sequence[_Stage]
    first: str | None = None  # SQL to run before the stages


# Each table's key, a value before all its keys, and its rows to a page. Row ids would not outlast a VACUUM.
_PAGING: dict[str, tuple[str, int | str, int]] = {
    "steps": ("number", 0, 100),
    "sessions": ("number", 0, 2),
    "places": ("path", "", 1),
    "records": ("id", "", 50),
    "unknown_parts": ("id", "", 50),
    "set_aside": ("id", "", 50),
}


def _redact(table: str, store: Store, rows: Sequence[int]) -> None:
    from backstory.text.secrets.redact import built_in_spans

    # The user's own patterns reach stored text only through `redact`, which shows what they match first.
    redactions.redact(store, list(redactions.find_in(store, table, rows, built_in_spans)))


def _index_steps(store: Store, numbers: Sequence[int]) -> None:
    with search_index.deferred(store):
        for _, group in groupby(numbers, steps.session_of):
            of_session = list(group)
            search_index.refresh(store, of_session[0], of_session[-1])


def _derive(store: Store, rows: Sequence[int]) -> None:
    where = (
        f"WHERE rowid IN (SELECT value FROM json_each(?)) AND +kind NOT IN {kinds.listed(kinds.Erased.NEVER)}"
    )
    for record in history.select(store, where, (json.dumps(rows),)):
        # A version that did not know the kind stored its records unchecked.
        journal.attempt(store, record, journal.derive)


def _each_session(redo: Callable[[Store, int], None]) -> _Stage:
    def page(store: Store, numbers: Sequence[int]) -> None:
        for number in numbers:
            redo(store, number)

    return _Stage("sessions", page)


PARTS = {
    "redaction": _Part([_Stage(table, partial(_redact, table)) for table in redactions.TABLES]),
    "word index": _Part([_Stage("steps", _index_steps), _each_session(search_index.retitle)]),
    "records": _Part([_Stage("records", _derive)]),
    "projects": _Part([_Stage("places", finding.look_again)]),
    "summaries": _Part([_each_session(summaries.summarise)]),
    "prompt counts": _Part([_each_session(summaries.count_session)], first="DELETE FROM prompt_terms"),
    "profiles": _Part([_each_session(profiles.forget)]),
    "suggestions": _Part([_each_session(suggestions.forget_noticed)]),
}


def make_due(store: Store, names: Sequence[str]) -> None:
    store.run_many("UPDATE versions SET version = 0 WHERE name = ?", [(name,) for name in names])


def step(store: Store, name: str) -> None:
    """Redoes some more of a part, in one transaction."""
    with store.writing():
        row, deadline = _begun(store, name), time.monotonic() + _STEP_SECONDS
        while row.stage is not None:
            row = _redo_page(store, row, row.stage)
            if time.monotonic() >= deadline:
                break


def _begun(store: Store, name: str) -> Version:
    part, wanted = PARTS[name], versions.DERIVED[name]
    if (row := outdated.stored(store).get(name)) and row.version == wanted:
        return row
    if part.first:
        store.run(part.first)
    total = sum(store.value(f"SELECT count(*) FROM {stage.table}") for stage in part.stages)
    return _saved(store, Version(name, wanted, 0, None, 0, total))


def _redo_page(store: Store, row: Version, stage: int) -> Version:
    stages = PARTS[row.name].stages
    table, redo = stages[stage]
    key, start, size = _PAGING[table]
    page = store.rows(
        f"SELECT rowid, {key} FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT {size}", (row.place or start,)
    )
    if not page:
        return _saved(store, row._replace(stage=stage + 1 if stage + 1 < len(stages) else None, place=None))
    # Saved first, because `summaries.count_prompts` counts only the sessions up to this place.
    row = _saved(store, row._replace(place=page[-1][1], done=min(row.done + len(page), row.total)))
    redo(store, [rowid for rowid, _ in page])
    return row


def _saved(store: Store, row: Version) -> Version:
    store.run("REPLACE INTO versions VALUES (:name, :version, :stage, :place, :done, :total)", row._asdict())
    return row
