"""What to do when a log has other text under a stored step's id: it was rewritten, or its ids shifted or collide.

The stored step keeps its id and its text. The other text becomes a step of its own, with a derived id.
"""

import json
from collections.abc import Iterable
from hashlib import blake2b
from itertools import count

from backstory.store.archive import steps
from backstory.store.archive.steps import NewStep
from backstory.store.database import Store
from backstory.text.secrets.lookalikes import MARK
from backstory.text.secrets.redact import redact


def only_redacts(stored: str | None, read: str | None) -> bool:
    """Whether a text is the stored one, apart from secrets that only one of the two readings knew.

    New ones are left to redaction records, whose spans would not fit a text that has shifted.
    """
    if stored == read or stored is None:
        return stored == read
    return stored.count(MARK) > (read or "").count(MARK) or redact(stored) == read


def may_replace(text: str, paths: str | None, read: NewStep, *, rereading: bool) -> bool:
    """Whether a step that was read is the stored one, grown or, when `rereading`, as a newer reader words it."""
    if paths and not (rereading or only_redacts(paths, read.paths) or _extends(read.paths or "", paths)):
        return False
    if _extends(read.text, text) or only_redacts(text, read.text):
        return True
    old, new = set(text.split()), set(read.text.split())
    return rereading and (
        read.text in text or text in read.text or 2 * len(old & new) > min(len(old), len(new))
    )


def _extends(new: str, old: str) -> bool:
    if new.startswith(old) or new.endswith(f"\n{old}"):
        return True
    # A secret that was still being written is recognised only when it is whole.
    parting = next(
        (place for place, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(new)
    )
    return new.startswith(MARK, parting)


def set_apart(store: Store, session: int, read: NewStep) -> NewStep:
    """A step that may not replace the one with its id, as the session's step that it is or under a free id."""
    # After a shift the text is stored already, under another id. What was said later than that is new.
    sql = """SELECT id, text, paths FROM steps WHERE number BETWEEN ?1 AND ?2 AND role = ?3 AND paths IS ?4
             AND (text = ?5 AND at >= ?6 OR at = ?6 AND instr(text, ?7)) ORDER BY at LIMIT 1"""
    values = (*steps.span(session), read.role, read.paths, read.text, read.at, MARK)
    for name, text, paths in store.rows(sql, values):
        return read._replace(id=name, text=text, paths=paths)
    for name in (_derived(read.id, number) for number in count(1)):
        found = store.rows("SELECT text, paths FROM steps WHERE id = ?", (name,))
        if not found or may_replace(found[0][0], found[0][1], read, rereading=False):
            break
    return read._replace(id=name)


def latest(store: Store, session: int, ids: Iterable[str]) -> dict[str, str]:
    """For those ids under which a session's log has had other text, the id of the latest."""
    sql = "SELECT s.id FROM json_each(?) j CROSS JOIN steps s ON s.id = j.value WHERE session = ?"
    found: dict[str, str] = {}
    number, ids = 1, list(ids)
    while ids:
        derived = {_derived(each, number): each for each in ids}
        stored = {derived[each]: each for each in store.column(sql, (json.dumps(list(derived)), session))}
        found |= stored
        number, ids = number + 1, list(stored)
    return found


def _derived(step: str, number: int) -> str:
    return f"{step.partition('_')[0]}_{blake2b(f'{step}/{number}'.encode(), digest_size=8).hexdigest()}"
