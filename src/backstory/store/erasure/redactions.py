"""Redaction records: which characters to blank in text that is already stored.

The target is a step's id, `agent/id` for a session, or a record's id. Blanking keeps the text's length, so
redactions can be applied twice and in any order.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from backstory.store import records
from backstory.store.archive import steps
from backstory.store.database import Store

BLANK = "█"

Span = tuple[int, int]
Field = Sequence[str | int]  # the way to a string: a name, then any further names and indexes

_STEP_FIELDS = ("text", "paths", "failure")
_SESSION_FIELDS = ("title", "cwd", "branch")
# A record's other fields hold ids, fixed words and what identifies a project, which must stay as they are.
_RECORD_FIELDS = ("text", "cues", "add_cues", "drop_cues", "quote", "spec", "name", "title", "branch")
_PAGE = 2000


class Found(NamedTuple):
    target: str
    field: Field
    length: int
    spans: list[Span]
    first: str = ""  # the text of the first span, for a preview


def find(store: Store, spans_in: Callable[[str], Iterable[Span]]) -> Iterator[Found]:
    """Every stored text in which `spans_in` finds something that is not blank yet."""
    for target, fields in _texts(store):
        for field, text in _strings(fields, ()):
            if spans := [(start, end) for start, end in spans_in(text) if text[start:end].strip(BLANK)]:
                yield Found(target, field, len(text), spans, text[slice(*spans[0])])


def redact(store: Store, found: Sequence[Found]) -> None:
    """Blanks what was found, here and on every device. `purges.wipe` then clears the traces."""
    with store.writing():
        for target, field, length, spans, _ in found:
            records.append(store, "redaction", target, {"field": field, "length": length, "spans": spans})


def title_made_of(store: Store, step: str) -> list[Found]:
    """Its session's title, if that repeats this step. Several agents name a session after its first prompt."""
    sql = """SELECT s.agent || '/' || s.id, title, text FROM steps t JOIN sessions s ON s.number = t.session
             WHERE t.id = ? AND title != ''"""
    return [
        Found(session, ("title",), len(title), [(0, len(title))])
        for session, title, text in store.rows(sql, (step,))
        if title.rstrip(".… ") in " ".join(text.split())
    ]


def _texts(store: Store) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for table, target, columns in (
        ("steps", "id", _STEP_FIELDS),
        ("sessions", "agent || '/' || id", _SESSION_FIELDS),
        ("records", "id", ("body",)),
    ):
        sql = f"SELECT rowid, {target}, {', '.join(columns)} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"
        rows = store.rows(sql, (0, _PAGE))
        while rows:
            for _, name, *values in rows:
                if table == "records":
                    yield (
                        name,
                        {key: value for key, value in json.loads(values[0]).items() if key in _RECORD_FIELDS},
                    )
                else:
                    yield name, dict(zip(columns, values, strict=True))
            rows = store.rows(sql, (rows[-1][0], _PAGE))


def _strings(value: object, field: Field) -> Iterator[tuple[Field, str]]:
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(inner, (*field, key))


def of_targets(store: Store, targets: Iterable[str]) -> dict[str, list[Mapping[str, Any]]]:
    """The bodies of the redactions of those targets that have any."""
    found: dict[str, list[Mapping[str, Any]]] = {}
    sql = "SELECT target, body FROM json_each(?) j CROSS JOIN records ON target = j.value WHERE +kind = 'redaction'"
    for target, body in store.rows(sql, (json.dumps(list(targets)),)):
        found.setdefault(target, []).append(json.loads(body))
    return found


def blanked(
    target: str, fields: Mapping[str, Any], redactions: Iterable[Mapping[str, Any]]
) -> dict[str, Any]:
    """The fields of a step or session, or the body of a record, with the redactions applied."""
    allowed = (
        _SESSION_FIELDS if "/" in target else _RECORD_FIELDS if target.startswith("rec_") else _STEP_FIELDS
    )
    result = dict(fields)
    for each in redactions:
        if each["field"] and each["field"][0] in allowed:
            # A title of another length is a new title, whereas a longer turn is the same one, grown.
            result = _blank(result, each["field"], each["spans"], each["length"] if "/" in target else None)
    return result


def _blank(value: Any, field: Field, spans: Sequence[Span], length: int | None) -> Any:
    if field and isinstance(value, dict):
        return {
            key: _blank(old, field[1:], spans, length) if key == field[0] else old
            for key, old in value.items()
        }
    if field and isinstance(value, list):
        return [
            _blank(old, field[1:], spans, length) if at == field[0] else old for at, old in enumerate(value)
        ]
    if field or not isinstance(value, str) or length not in (None, len(value)):
        return value
    characters = list(value)
    for start, end in spans:
        characters[start:end] = BLANK * len(characters[start:end])
    return "".join(characters)


def apply(store: Store, record: records.Record) -> None:
    """Blanks what is stored of a redaction's target. Its clock stays, for every replica does the same."""
    target, redactions = record.target, [record.body]
    if "/" in target:
        where, key = "WHERE agent = ? AND id = ?", target.split("/", 1)
        for row in store.rows(f"SELECT title, cwd, branch, number FROM sessions {where}", key):
            facts = blanked(target, dict(zip(_SESSION_FIELDS, row, strict=False)), redactions)
            store.run(
                f"UPDATE sessions SET (title, cwd, branch) = (?, ?, ?) {where}", (*facts.values(), *key)
            )
            steps.summarise(store, row[-1])
    elif target.startswith("rec_"):
        for *head, text in store.rows("SELECT * FROM records WHERE id = ?", (target,)):
            body = blanked(target, json.loads(text), redactions)
            store.run(
                "UPDATE records SET body = ? WHERE id = ?", (json.dumps(body, ensure_ascii=False), target)
            )
            records.derive(store, records.Record._make((*head, body)))
    elif number := store.value("SELECT number FROM steps WHERE id = ?", (target,)):
        (step,) = steps.placed(store, number, number)
        steps.remove(store, number, number)
        steps.place(
            store, steps.session_of(number), [steps.PlacedStep(**blanked(target, step._asdict(), redactions))]
        )
        steps.summarise(store, steps.session_of(number))
