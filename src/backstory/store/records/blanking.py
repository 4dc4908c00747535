"""Redaction records: which characters to blank in text that is already stored.

The target is a step's id, `agent/id` for a session, or a record's id. Blanking keeps the text's length, so
redactions can be applied twice and in any order.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from backstory.store.database import Store
from backstory.store.records.history import Body
from backstory.text.blanks import BLANK

STEP_TEXTS = ("text", "paths", "failure")
SESSION_TEXTS = ("title", "cwd", "branch")

Span = tuple[int, int]
Field = list[str | int]  # the way to a string: a name, then any further names and indexes


class Redaction(Body):
    """Blanks some spans of one text of the target."""

    KIND = "redaction"

    field: Field
    length: int  # of the whole text
    spans: list[Span]


def of_targets(store: Store, targets: Iterable[str]) -> dict[str, list[Redaction]]:
    """The redactions of those targets that have any."""
    found: dict[str, list[Redaction]] = {}
    sql = "SELECT target, body FROM json_each(?) j CROSS JOIN records ON target = j.value WHERE +kind = 'redaction'"
    for target, body in store.rows(sql, (json.dumps(list(targets)),)):
        found.setdefault(target, []).append(msgspec.json.decode(body, type=Redaction))
    return found


def blanked(target: str, fields: Mapping[str, Any], redactions: Iterable[Redaction]) -> dict[str, Any]:
    """The fields of a step or session, or the body of a record, with the redactions applied."""
    is_session, result = "/" in target, dict(fields)
    texts = SESSION_TEXTS if is_session else STEP_TEXTS
    for each in redactions:
        if each.field and (target.startswith("rec_") or each.field[0] in texts):
            # A title of another length is a new title, whereas a longer turn is the same one, grown.
            result = _blank(result, each.field, each.spans, each.length if is_session else None)
    return result


def blanked_unknown(fields: Mapping[str, Any], redactions: Iterable[Redaction]) -> dict[str, Any]:
    """The fields that a later version added to a change, with the redactions applied."""
    result = dict(fields)
    for each in redactions:
        result = _blank(result, each.field, each.spans, None)
    return result


def _blank(value: Any, field: Sequence[str | int], spans: Sequence[Span], length: int | None) -> Any:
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
