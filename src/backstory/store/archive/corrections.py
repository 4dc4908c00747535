"""The recaps and fixes that the user marked as wrong. They are so few that they are read from their records."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from backstory.model import Session
from backstory.store.archive import steps
from backstory.store.database import Store

if TYPE_CHECKING:
    from backstory.store.archive.failures import Failure

_PREFIX = "cor_"
_LATEST = "AND +kind = 'correction' ORDER BY clock DESC, device DESC LIMIT 1"


class Correction(NamedTuple):
    """A mark that stands. Agents are given its text in place of what was wrong or, without any, nothing."""

    text: str
    at: int


def target(session: Session, step: str | None) -> str:
    """The target of the records about a fix or, without its failed step, about the session's recap.

    It is the same on every device, and has no slash, by which a session is known.
    """
    return _PREFIX + (step or f"{session.agent}:{session.id}".replace("/", ":"))


def of(store: Store, session: Session, step: str | None = None) -> Correction | None:
    sql = f"SELECT body ->> 'wrong', body ->> 'text', at FROM records WHERE target = ? {_LATEST}"
    found = store.rows(sql, (target(session, step),))
    return next((Correction(str(text or ""), at) for wrong, text, at in found if wrong), None)


def marked_among(store: Store, failures: Iterable["Failure"]) -> list["Failure"]:
    """Those of the failures whose fixes are marked as wrong."""
    by_number = {steps.number_of(each.session, each.position): each for each in failures}
    sql = f"""SELECT number FROM json_each(?) j CROSS JOIN steps s ON number = j.value
              WHERE (SELECT body ->> 'wrong' FROM records WHERE target = '{_PREFIX}' || s.id {_LATEST})"""
    return [by_number[number] for number in store.column(sql, (json.dumps(list(by_number)),))]
