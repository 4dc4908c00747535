"""Finding secrets in text that is already stored, and writing the records that blank them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from backstory.store import journal, kinds
from backstory.store.archive import summaries
from backstory.store.database import Store
from backstory.store.records.blanking import (
    SESSION_TEXTS,
    STEP_TEXTS,
    Field,
    Redaction,
    Span,
)
from backstory.text.blanks import BLANK

Finder = Callable[[str], Iterable[Span]]

_PAGE = 2000


class Found(NamedTuple):
    """The secrets in one stored text."""

    target: str
    field: Field
    length: int
    spans: list[Span]
    first: str = ""  # the text of the first span, for a preview


class Copies(NamedTuple):
    """Where erased text has come again."""

    whole: list[str]  # the ids of what is to be purged
    parts: list[Found]  # what is to be blanked


class _Texts(NamedTuple):
    """Where a table holds text. `fields` makes a row's columns into its texts by name."""

    target: str
    columns: Sequence[str]
    fields: Callable[..., dict[str, Any]]


def _of_record(kind: str, body: str) -> dict[str, Any]:
    verbatim = kinds.named(kind).verbatim.split()
    return {name: value for name, value in json.loads(body).items() if name not in verbatim}


def _of_unknown_part(fields: str) -> dict[str, Any]:
    return dict(json.loads(fields))


TABLES = {
    "steps": _Texts("id", STEP_TEXTS, dict),
    "sessions": _Texts("agent || '/' || id", SESSION_TEXTS, dict),
    "records": _Texts("id", ("kind", "body"), _of_record),
    "unknown_parts": _Texts("id", ("fields",), _of_unknown_part),
    "set_aside": _Texts("id", ("fields",), _of_unknown_part),
}


def find(store: Store, spans_in: Finder) -> Iterator[Found]:
    """Every stored text in which `spans_in` finds something that is not blank yet."""
    for table in TABLES:
        sql, last = f"SELECT rowid FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}", 0
        while page := store.column(sql, (last,)):
            yield from find_in(store, table, page, spans_in)
            last = page[-1]


def find_in(store: Store, table: str, rows: Sequence[int], spans_in: Finder) -> Iterator[Found]:
    """As `find`, in the rows of one table that have these row ids."""
    texts = TABLES[table]
    sql = f"""SELECT {texts.target}, {", ".join(texts.columns)} FROM {table}
              WHERE rowid IN (SELECT value FROM json_each(?))"""
    for target, *values in store.rows(sql, (json.dumps(rows),)):
        for field, text in _strings(texts.fields(**dict(zip(texts.columns, values, strict=True))), []):
            if spans := [(start, end) for start, end in spans_in(text) if text[start:end].strip(BLANK)]:
                yield Found(target, field, len(text), spans, text[slice(*spans[0])])


def redact(store: Store, found: Sequence[Found]) -> None:
    """Blanks what was found, here and on every device. `purges.wipe` then clears the traces."""
    with store.writing(), summaries.deferred(store):
        for each in found:
            journal.append(store, each.target, record_of(each))


def record_of(found: Found) -> Redaction:
    return Redaction(found.field, found.length, found.spans)


def title_made_of(store: Store, step: str) -> list[Found]:
    """The title of a step's session, if it repeats that step. Several agents name a session after its first prompt."""
    sql = """SELECT s.agent || '/' || s.id, title, text FROM steps t JOIN sessions s ON s.number = t.session
             WHERE t.id = ? AND title != ''"""
    return [
        Found(session, ["title"], len(title), [(0, len(title))])
        for session, title, text in store.rows(sql, (step,))
        if title.strip(BLANK) and is_made_of(title, text)
    ]


def is_made_of(title: str, text: str) -> bool:
    return title.rstrip(".… ") in " ".join(text.split())


def _strings(value: object, field: Field) -> Iterator[tuple[Field, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, [*field, key])
