"""Entries: deriving them from their records, and reading them."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from backstory.model import Entry, EntryKind, Scope
from backstory.store import records
from backstory.store.database import Row, Store, Values
from backstory.store.memory import vectors, vocabulary
from backstory.store.projects import FAMILY, root_of

_COLUMNS = f"""e.id, e.kind, e.text, {root_of("e.project")}, e.domain, e.cues, e.sources, e.author, e.at,
    e.pinned, e.forgotten, e.supersedes, e.superseded_by, e.imported_from, e.device"""
_EVERYWHERE = "(e.project IS NULL AND e.domain IS NULL)"
_HERE = f"(e.project IN {FAMILY} OR (e.project IS NULL AND e.domain = :domain))"
_NOT_ITS_OWN = "(:agent IS NULL OR e.imported_from IS NOT :agent)"
_NEWEST = "e.at DESC, e.clock DESC"


def select(store: Store, rest: str, values: Values) -> list[Entry]:
    """For the store's own modules: `rest` follows `FROM entries e`."""
    return [_entry(row) for row in store.rows(f"SELECT {_COLUMNS} FROM entries e {rest}", values)]


def _entry(row: Row) -> Entry:
    cues, sources = (tuple(json.loads(each)) for each in row[5:7])
    return Entry._make(
        (*row[:3], Scope(*row[3:5]), cues, sources, *row[7:9], *map(bool, row[9:11]), *row[11:])
    )


def get(store: Store, entry: str) -> Entry | None:
    return next(iter(select(store, "WHERE id = ? AND NOT purged", (entry,))), None)


def numbered(store: Store, numbers: Iterable[int]) -> dict[int, Entry]:
    """The active ones among the entries with these numbers."""
    rows = store.rows(
        f"SELECT {_COLUMNS}, number FROM json_each(?) j CROSS JOIN entries e ON number = j.value WHERE active",
        (json.dumps(list(numbers)),),
    )
    return {row[-1]: _entry(row[:-1]) for row in rows}


def starting_with(store: Store, prefix: str, limit: int) -> list[Entry]:
    return select(store, "WHERE id >= ?1 AND id < ?1 || '~' AND NOT purged LIMIT ?2", (prefix, limit))


def with_text(store: Store, text: str, scope: Scope) -> list[Entry]:
    """Current versions in this scope that say the same, apart from spacing; active ones first."""
    same = select(
        store,
        "WHERE digest = ? AND superseded_by IS NULL AND NOT purged ORDER BY forgotten, clock DESC",
        (digest(text),),
    )
    return [entry for entry in same if entry.scope == scope and entry.text.split() == text.split()]


def lineage(store: Store, entry: str) -> str:
    return str(store.value("SELECT lineage FROM entries WHERE id = ?", (entry,)))


def versions(store: Store, entry: str) -> list[Entry]:
    """An entry, what it corrected and its corrections, oldest first."""
    return select(store, "WHERE lineage = ? AND NOT purged ORDER BY clock, device", (lineage(store, entry),))


def listed(
    store: Store,
    project: str | None,
    *,
    kind: EntryKind | None = None,
    domain: str | None = None,
    inactive: bool = False,
    limit: int,
    offset: int = 0,
) -> list[Entry]:
    """Newest first: a project's entries with those of no project, or all of them."""
    return select(
        store,
        f"""WHERE (:project IS NULL OR e.project IS NULL OR e.project IN {FAMILY})
              AND (:kind IS NULL OR kind = :kind) AND (:domain IS NULL OR domain = :domain)
              AND (active OR (:inactive AND NOT purged))
            ORDER BY {_NEWEST} LIMIT :limit OFFSET :offset""",
        {
            "project": project,
            "kind": kind,
            "domain": domain,
            "inactive": inactive,
            "limit": limit,
            "offset": offset,
        },
    )


def count(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM entries WHERE active"))


def standing(store: Store, here: Scope, agent: str | None, limit: int) -> tuple[list[Entry], int]:
    """Preferences and boundaries of this scope and all that holds everywhere, and how many there are."""
    where = f"({_EVERYWHERE} OR ({_HERE} AND kind IN ('preference', 'boundary')))"
    order = f"pinned DESC, kind = 'boundary' DESC, imported_from IS NULL DESC, {_NEWEST}"
    return _section(store, where, order, {**here._asdict(), "agent": agent, "limit": limit})


def latest(store: Store, here: Scope, agent: str | None, limit: int) -> tuple[list[Entry], int]:
    """This scope's decisions, facts and lessons, and how many there are."""
    where = f"{_HERE} AND kind IN ('decision', 'fact', 'lesson')"
    return _section(
        store, where, f"pinned DESC, {_NEWEST}", {**here._asdict(), "agent": agent, "limit": limit}
    )


def _section(store: Store, where: str, order: str, values: Mapping[str, Any]) -> tuple[list[Entry], int]:
    where = f"WHERE active AND {where} AND {_NOT_ITS_OWN}"
    first = f"SELECT number FROM entries e {where} ORDER BY {order} LIMIT :limit"
    total = store.value(f"SELECT count(*) FROM entries e {where}", values)
    return select(store, f"WHERE number IN ({first}) ORDER BY {order}", values), total


def derive(store: Store, changed: records.Record) -> None:
    history = records.of_target(store, changed.target)
    purged = any(record.kind == "purge" for record in history)
    if purged:
        store.run(
            """UPDATE records SET body = json_replace(
                   body, '$.text', '', '$.cues', json('[]'), '$.add_cues', json('[]'), '$.drop_cues', json('[]'))
               WHERE target = ?""",
            (changed.target,),
        )
        history = records.of_target(store, changed.target)
    if not (written := next((record for record in history if record.kind == "entry"), None)):
        _remove(store, changed.target)  # purged, or else a change that arrived before its entry
        return
    state = _fold(written.body, [record.body for record in history if record.kind == "amend"])
    lists = {name: json.dumps(state[name], ensure_ascii=False) for name in ("cues", "sources")}
    before = store.rows("SELECT text, cues FROM entries WHERE id = ?", (changed.target,))
    number = store.value(
        """INSERT INTO entries (id, device, clock, at, lineage, kind, project, domain, pinned, forgotten, purged,
                                supersedes, imported_from, author, digest, text, cues, sources)
           VALUES (:target, :device, :clock, :at, :lineage, :kind, :project, :domain, :pinned, :forgotten, :purged,
                   :supersedes, :imported_from, :author, :digest, :text, :cues, :sources)
           ON CONFLICT (id) DO UPDATE SET
               project = :project, domain = :domain, pinned = :pinned, forgotten = :forgotten, purged = :purged,
               imported_from = :imported_from, digest = :digest, text = :text, cues = :cues
           RETURNING number""",
        {**written._asdict(), **state, **lists, "purged": purged, "digest": digest(state["text"])},
    )
    _index(store, number, reworded=before != [(state["text"], lists["cues"])])
    _settle(store, state["lineage"])


def _remove(store: Store, entry: str) -> None:
    for number, lineage in store.rows("DELETE FROM entries WHERE id = ? RETURNING number, lineage", (entry,)):
        _index(store, number, reworded=True)
        _settle(store, lineage)


def _settle(store: Store, lineage: str) -> None:
    """The latest version wins, also where two devices corrected the same entry apart."""
    current = store.value(
        "SELECT id FROM entries WHERE lineage = ? ORDER BY clock DESC, device DESC", (lineage,)
    )
    for number in store.column(
        """UPDATE entries SET superseded_by = nullif(?1, id)
           WHERE lineage = ?2 AND superseded_by IS NOT nullif(?1, id) RETURNING number""",
        (current, lineage),
    ):
        _index(store, number, reworded=False)


def _fold(written: Mapping[str, Any], amendments: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    state = {"forgotten": False, **written}
    for change in amendments:
        state |= {name: change[name] for name in _AMENDABLE if name in change}
        kept = [cue for cue in state["cues"] if cue not in change.get("drop_cues", ())]
        state["cues"] = list(dict.fromkeys([*kept, *change.get("add_cues", ())]))
    return state


_AMENDABLE = ("project", "domain", "pinned", "forgotten", "imported_from")


def _index(store: Store, number: int, *, reworded: bool) -> None:
    vocabulary.follow(store, number, numbered(store, [number]).get(number))
    vectors.follow(store, number, reworded=reworded)


def digest(text: str) -> int:
    return zlib.crc32(" ".join(text.split()).encode())


def every_entry(store: Store, project: str | None) -> list[Entry]:
    """Of one project or of the whole store, whatever their status, in the order in which they were written."""
    return select(
        store,
        f"WHERE text != '' AND (:project IS NULL OR e.project IN {FAMILY}) ORDER BY clock, device",
        {"project": project},
    )
