"""Reading entries."""

import json
import zlib
from collections.abc import Iterable

from backstory.model import LEARNT, NO_TRIGGERS, USER, Entry, EntryKind, Scope, Triggers
from backstory.store import rows
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY, decode_scope, scope_in

_COLUMNS = rows.columns(Entry, "e", scope=scope_in("e"), gone="NULL")
_NEWEST = "e.at DESC, e.clock DESC"
# Whether the entry `e` is forgotten only because the run that learnt it was taken back.
TAKEN_BACK = f"""(e.forgotten AND e.author = '{LEARNT}' AND '{LEARNT}' IS (
    SELECT r.body ->> 'author' FROM records r
    WHERE r.target = e.id AND +r.kind = 'amend' AND r.body ->> 'forgotten' IS NOT NULL
    ORDER BY r.clock DESC, r.device DESC LIMIT 1))"""


def select(store: Store, rest: str, values: Values) -> list[Entry]:
    """For the store's own modules: `rest` follows `FROM entries e`."""
    return store.select(
        Entry,
        f"SELECT {_COLUMNS} FROM entries e {rest}",
        values,
        scope=decode_scope,
        triggers=_triggers,
        gone=lambda _: (),
    )


def _triggers(column: str | None) -> Triggers:
    if not column:
        return NO_TRIGGERS
    commands, paths, hold = json.loads(column)
    return Triggers(tuple(commands), tuple(paths), hold)


def get(store: Store, entry: str) -> Entry | None:
    return next(iter(select(store, "WHERE id = ? AND NOT purged", (entry,))), None)


def text_of(store: Store, entry: str) -> str | None:
    return next(iter(store.column("SELECT text FROM entries WHERE id = ? AND NOT purged", (entry,))), None)


def numbered(store: Store, numbers: Iterable[int]) -> dict[int, Entry]:
    """The active ones among the entries with these numbers."""
    where, wanted = (
        "WHERE number IN (SELECT value FROM json_each(?)) AND +active",
        (json.dumps(list(numbers)),),
    )
    number_of: dict[str, int] = dict(store.rows(f"SELECT id, number FROM entries {where}", wanted))
    return {number_of[entry.id]: entry for entry in select(store, where, wanted) if entry.id in number_of}


def starting_with(store: Store, prefix: str, limit: int) -> list[Entry]:
    return select(store, "WHERE id >= ?1 AND id < ?1 || '~' AND NOT purged LIMIT ?2", (prefix, limit))


def with_text(store: Store, text: str, scope: Scope) -> list[Entry]:
    """Current versions in this scope that say the same, apart from spacing; active ones first.

    One that was taken back with its learning run is left out, since nobody decided against its text.
    """
    same = select(
        store,
        f"""WHERE digest = ? AND superseded_by IS NULL AND NOT purged AND NOT {TAKEN_BACK}
            ORDER BY forgotten, clock DESC""",
        (digest(text),),
    )
    return [entry for entry in same if entry.scope == scope and entry.text.split() == text.split()]


def forgotten_with(store: Store, text: str, scope: Scope) -> str | None:
    """The id of a forgotten entry in this scope of which an earlier version has the text."""
    for version in select(store, "WHERE digest = ? AND superseded_by IS NOT NULL", (digest(text),)):
        entry = get(store, version.superseded_by or "")
        if entry and entry.forgotten and entry.scope == scope and version.text.split() == text.split():
            return entry.id
    return None


def lineage(store: Store, entry: str) -> str:
    return str(store.value("SELECT lineage FROM entries WHERE id = ?", (entry,)))


def current(store: Store, lineage: str) -> Entry | None:
    return next(iter(select(store, "WHERE lineage = ? AND superseded_by IS NULL", (lineage,))), None)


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
    """A project's entries with those of no project, or all entries, newest first."""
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
    """This scope's pinned entries, preferences and boundaries, and all that holds everywhere, with their number.

    Pinned ones come first, then the user's, boundaries, and those that are from no memory file.
    """
    return _shelved(store, [f"standing {each}" for each in ("", *_scopes(store, here))], agent, limit)


def latest(store: Store, here: Scope, agent: str | None, limit: int) -> tuple[list[Entry], int]:
    """This scope's decisions, facts and lessons that are not pinned, and how many there are."""
    return _shelved(store, [f"latest {each}" for each in _scopes(store, here)], agent, limit)


def _scopes(store: Store, here: Scope) -> list[str]:
    """The scope as shelves name it: each project of its family, and its domain."""
    family = store.column(f"SELECT id FROM {FAMILY}", {"project": here.project})
    return [*family, f"@{here.domain}"] if here.domain else family


def _shelved(store: Store, shelves: list[str], agent: str | None, limit: int) -> tuple[list[Entry], int]:
    """The first entries of these shelves and the number of all, less those of the agent's own memory files."""
    values = {"shelves": json.dumps(shelves), "agent": agent, "limit": limit}
    where = (
        "shelf IN (SELECT value FROM json_each(:shelves)) AND (:agent IS NULL OR imported_from IS NOT :agent)"
    )
    order = f"ORDER BY precedence DESC, {_NEWEST}"
    first = f"SELECT number FROM entries e INDEXED BY entries_by_shelf WHERE active AND {where} {order} LIMIT :limit"
    total = store.value(f"SELECT coalesce(sum(entries), 0) FROM shelves WHERE {where}", values)
    return select(store, f"WHERE number IN ({first}) {order}", values), total


def with_triggers(store: Store, here: Scope) -> list[Entry]:
    """The active entries with triggers that hold in this project or in none, the user's first."""
    return select(
        store,
        f"""INDEXED BY entries_with_triggers
            WHERE triggers IS NOT NULL AND active AND (e.project IS NULL OR e.project IN {FAMILY})
            ORDER BY pinned DESC, author = '{USER}' DESC, kind = 'boundary' DESC, {_NEWEST}""",
        {"project": here.project},
    )


def all_with_triggers(store: Store) -> list[Entry]:
    return select(store, "INDEXED BY entries_with_triggers WHERE triggers IS NOT NULL AND active", ())


def newest(store: Store, limit: int) -> list[Entry]:
    """The active entries that this store got last."""
    return select(store, "WHERE +active ORDER BY number DESC LIMIT ?", (limit,))


def any_has_triggers(store: Store) -> bool:
    sql = (
        "SELECT 1 FROM entries INDEXED BY entries_with_triggers WHERE triggers IS NOT NULL AND active LIMIT 1"
    )
    return bool(store.value(sql))


def digest(text: str) -> int:
    return zlib.crc32(" ".join(text.split()).encode())


def digests(store: Store) -> set[int]:
    """Those of all entries' texts. Reading them is quicker than looking for each of many texts."""
    return set(store.column("SELECT digest FROM entries"))


def every_entry(store: Store, project: str | None) -> list[Entry]:
    """Of one project or of the whole store, whatever their status, in the order in which they were written."""
    return select(
        store,
        f"WHERE text != '' AND (:project IS NULL OR e.project IN {FAMILY}) ORDER BY clock, device",
        {"project": project},
    )
