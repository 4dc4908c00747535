"""The records of an entry, and deriving the entry from them."""

import json
from typing import Any

from msgspec import UNSET, UnsetType

from backstory.model import USER
from backstory.store.database import Store
from backstory.store.memory import entries, vectors, vocabulary
from backstory.store.records import history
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
    """The latest version supersedes the others, also where two devices corrected the same entry apart."""
    current = store.value(
        "SELECT id FROM entries WHERE lineage = ? ORDER BY clock DESC, device DESC", (lineage,)
    )
    for number in store.column(
        """UPDATE entries SET superseded_by = nullif(?1, id)
           WHERE lineage = ?2 AND superseded_by IS NOT nullif(?1, id) RETURNING number""",
        (current, lineage),
    ):
        _index(store, number, reworded=False)


def _index(store: Store, number: int, *, reworded: bool) -> None:
    vocabulary.follow(
        store, number, next(iter(entries.select(store, "WHERE number = ? AND active", (number,))), None)
    )
    vectors.follow(store, number, reworded=reworded)
