"""The records of an entry, and deriving the entry from them."""

import json
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from backstory.model import USER
from backstory.store.database import Store
from backstory.store.memory import entries, vectors, vocabulary
from backstory.store.records import decisions, history, triggers
from backstory.store.records.history import Body, Record


class NewEntry(Body, kw_only=True):
    """An entry as it was saved. Each field is a column of `entries`."""

    KIND = "entry"

    text: str
    kind: str
    project: str | None
    domain: str | None
    cues: list[str]
    sources: list[str]
    pinned: bool
    author: str
    imported_from: str | None
    supersedes: str | None
    lineage: str  # the id that an entry and all its corrections share
    forgotten: bool = False


class Amendment(Body, kw_only=True):
    """A change to an entry, other than to its text. A field that is set replaces that of `NewEntry`."""

    KIND = "amend"

    author: str = USER
    project: str | UnsetType | None = UNSET
    domain: str | UnsetType | None = UNSET
    pinned: bool | UnsetType = UNSET
    forgotten: bool | UnsetType = UNSET
    imported_from: str | UnsetType | None = UNSET
    add_cues: list[str] = []
    drop_cues: list[str] = []


def derive(store: Store, changed: Record) -> None:
    if not (saved := history.of_target(store, changed.target, NewEntry)):
        _remove(store, changed.target)  # purged, or else a change that arrived before its entry
        return
    record, written = saved[0]
    state = _amended(written, [each for _, each in history.of_target(store, changed.target, Amendment)])
    row = {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
        for name, value in state.items()
    }
    row |= {"device": record.device, "clock": record.clock, "at": record.at}
    row |= {"purged": False, "digest": entries.digest(written.text)}
    before = store.rows("SELECT text, cues FROM entries WHERE id = ?", (changed.target,))
    names, values = ", ".join(row), ", ".join(f":{name}" for name in row)
    number = store.value(
        f"""INSERT INTO entries (id, {names}) VALUES (:id, {values})
            ON CONFLICT (id) DO UPDATE SET ({names}) = ({values}) RETURNING number""",
        row | {"id": changed.target},
    )
    _index(store, number, reworded=before != [(row["text"], row["cues"])])
    _choose_current(store, written.lineage)


def decided_by_user(store: Store, entry: str) -> dict[str, Any]:
    """The fields of scope, pin and forgetting that stand as the user amended them, on any version of an entry."""
    return decisions.by_the_user(_events(store, entries.lineage(store, entry)))


def _amended(written: NewEntry, amendments: list[Amendment]) -> dict[str, Any]:
    state = history.given(written)
    for change in amendments:
        state |= {name: value for name, value in history.given(change).items() if name in state}
        kept = [cue for cue in state["cues"] if cue not in change.drop_cues]
        state["cues"] = list(dict.fromkeys([*kept, *change.add_cues]))
    return state | {"author": written.author}


def _remove(store: Store, entry: str) -> None:
    for number, lineage in store.rows("DELETE FROM entries WHERE id = ? RETURNING number, lineage", (entry,)):
        _index(store, number, reworded=True)
        _choose_current(store, lineage)


def _choose_current(store: Store, lineage: str) -> None:
    """The latest version supersedes the others, also where two devices corrected the same entry apart.

    It takes the decisions on all versions. Each of the others has only what its own records say.
    """
    sql = "SELECT id, superseded_by FROM entries WHERE lineage = ? ORDER BY clock DESC, device DESC"
    versions = store.rows(sql, (lineage,))
    if not versions:
        return
    current, events = versions[0][0], _events(store, lineage)
    for number in store.column(
        """UPDATE entries SET superseded_by = nullif(?1, id)
           WHERE lineage = ?2 AND superseded_by IS NOT nullif(?1, id) RETURNING number""",
        (current, lineage),
    ):
        _index(store, number, reworded=False)
    for outdated in (version for version, successor in versions[1:] if not successor):
        own = [event.fields for event in events if event.version == outdated]
        _set(store, outdated, {name: value for fields in own for name, value in fields.items()})
    _set(store, current, decisions.standing(events, current))
    triggers.give_to_current(store, [version for version, _ in versions])


def _events(store: Store, lineage: str) -> list[decisions.Event]:
    where = """WHERE target IN (SELECT id FROM entries WHERE lineage = ?) AND +kind IN (?, ?)
               ORDER BY clock, device"""
    events: list[decisions.Event] = []
    saved: set[str] = set()
    for record in history.select(store, where, (lineage, NewEntry.KIND, Amendment.KIND)):
        with suppress(msgspec.ValidationError):  # as in `history.of_target`
            body: Amendment | NewEntry
            if record.kind == Amendment.KIND:
                body = msgspec.convert(record.body, Amendment)
            elif record.target in saved:
                continue  # the same export was imported on two devices
            else:
                body = msgspec.convert(record.body, NewEntry)
                saved.add(record.target)
            fields = {name: value for name in decisions.FIELDS if (value := getattr(body, name)) is not UNSET}
            head = record.target, record.device, body.author, fields
            events.append(
                decisions.Event(*head, isinstance(body, Amendment), getattr(body, "supersedes", None))
            )
    return events


def _set(store: Store, entry: str, fields: dict[str, Any]) -> None:
    names, values = ", ".join(fields), ", ".join(f":{name}" for name in fields)
    sql = f"UPDATE entries SET ({names}) = ({values}) WHERE id = :id AND ({names}) IS NOT ({values}) RETURNING number"
    for number in store.column(sql, fields | {"id": entry}) if fields else ():
        _index(store, number, reworded=False)


def _index(store: Store, number: int, *, reworded: bool) -> None:
    vocabulary.follow(
        store, number, next(iter(entries.select(store, "WHERE number = ? AND active", (number,))), None)
    )
    vectors.follow(store, number, reworded=reworded)
