"""The filtered lists and session outlines of the admin UI."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from backstory.model import Entry, Role, Session, Step
from backstory.store import projects
from backstory.store.archive import steps
from backstory.store.database import Store
from backstory.store.families import FAMILY
from backstory.store.memory import entries


class Mark(NamedTuple):
    """A step without its text."""

    position: int
    role: Role
    at: int
    size: int
    recall: str | None  # the one that arrived here


class EntryFilter(NamedTuple):
    """Filters for the entry list; an empty field matches every entry."""

    forgotten: bool = False
    project: str = ""
    domain: str = ""
    everywhere: bool = False
    kind: str = ""
    pinned: bool = False
    never_recalled: bool = False
    words: Sequence[str] = ()


def project_names(store: Store) -> list[tuple[str, str]]:
    """Each project's id and name, in order of name. Projects that share a name go by their paths."""
    found = [projects.get(store, each) for each in store.column("SELECT DISTINCT root FROM projects")]
    names, paths = {each.id: each.name for each in found}, {each.id: each.path or each.id for each in found}
    uses = Counter(names.values())
    ordered = sorted(names.items(), key=lambda pair: pair[1].casefold())
    return [(root, name if uses[name] == 1 and name else f"{name} ({paths[root]})") for root, name in ordered]


def domains(store: Store) -> list[str]:
    sql = "SELECT DISTINCT domain FROM entries WHERE active AND project IS NULL AND domain IS NOT NULL"
    return sorted(store.column(sql))


def has_other_devices(store: Store) -> bool:
    return bool(store.value("SELECT 1 FROM sessions WHERE device != ? LIMIT 1", (store.device,)))


def revision(store: Store) -> int:
    """A number that changes whenever a session is added or goes on."""
    return int(store.value("SELECT coalesce(sum(steps), 0) FROM sessions"))


def outline(store: Store, session: int) -> list[Mark]:
    sql = f"""SELECT position, role, at, octet_length(text) AS size, iif(role = 'recall', text, NULL) AS recall
             FROM steps WHERE number BETWEEN ? AND ? AND NOT rewound AND role IN {get_args(Role)} ORDER BY number"""
    return store.select(Mark, sql, steps.span(session))


def steps_between(store: Store, session: int, first: int, last: int) -> list[Step]:
    """The turns and actions that stand, from one position to another."""
    start = steps.span(session)[0]
    where = (
        f"WHERE number BETWEEN ? AND ? AND NOT rewound AND role IN {(*steps.TURNS, 'action')} ORDER BY number"
    )
    return steps.select(store, where, (start + first, start + last))


def things_made(store: Store, session: int) -> list[tuple[str, str]]:
    """The text and the step's id of each commit and pull request of a session."""
    sql = """SELECT text, id FROM steps WHERE number BETWEEN ? AND ? AND NOT rewound
             AND form IN ('commit', 'pull_request')"""
    return store.rows(sql, steps.span(session))


def held(store: Store, session: Session) -> set[str]:
    """The ids of the actions that a hold refused, which agents log as failures."""
    sql = "SELECT action FROM recalls WHERE session = ? AND +agent = ? AND +kind = 'hold' AND action IS NOT NULL"
    return set(store.column(sql, (session.id, session.agent)))


def handovers(store: Store, session: Session) -> list[tuple[str, str, int]]:
    """The id, kind and time of each recall that gave this session something."""
    # The plus keeps SQLite to the index of sessions.
    sql = "SELECT id, kind, at FROM recalls WHERE session = ? AND +agent = ? AND quiet IS NULL ORDER BY at, number"
    return store.rows(sql, (session.id, session.agent))


NEVER_RECALLED = (
    "NOT EXISTS (SELECT 1 FROM entries v CROSS JOIN recall_items ON item = v.id WHERE v.lineage = e.lineage)"
)


def filtered_entries(store: Store, wanted: EntryFilter, *, limit: int, offset: int = 0) -> list[Entry]:
    """The current versions of the entries that pass the filters, newest first."""
    # SQLite's own lower() knows only ASCII.
    store.connection.create_scalar_function("casefold", lambda *texts: str(texts[0]).casefold(), 1)
    conditions = {
        "e.forgotten AND NOT e.purged AND e.superseded_by IS NULL" if wanted.forgotten else "e.active": True,
        f"e.project IN {FAMILY}": wanted.project,
        "e.domain = :domain": wanted.domain,
        "e.project IS NULL AND e.domain IS NULL": wanted.everywhere,
        "e.kind = :kind": wanted.kind,
        "e.pinned": wanted.pinned,
        NEVER_RECALLED: wanted.never_recalled,
        """NOT EXISTS (SELECT 1 FROM json_each(:words)
                       WHERE NOT instr(casefold(e.text || e.cues || e.id), value))""": wanted.words,
    }
    where = " AND ".join(condition for condition, applies in conditions.items() if applies)
    values = wanted._asdict() | {
        "words": json.dumps([word.casefold() for word in wanted.words]),
        "limit": limit,
        "offset": offset,
    }
    return entries.select(
        store, f"WHERE {where} ORDER BY e.at DESC, e.clock DESC LIMIT :limit OFFSET :offset", values
    )
