"""The UI's lists of recalls. What is said of an entry covers all its versions."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from backstory.model import Recall
from backstory.store import recalls
from backstory.store.database import Store
from backstory.store.families import FAMILY

_VERSIONS = "entries e CROSS JOIN entries version ON version.lineage = e.lineage"
_NEWEST = "ORDER BY at DESC, number DESC"


class RecallFilter(NamedTuple):
    """Filters for the recall list; an empty field matches every recall."""

    project: str = ""
    agent: str = ""
    kind: str = ""  # or "mcp"
    quiet: str = ""  # one reason for silence
    quiet_too: bool = False


def filtered(store: Store, wanted: RecallFilter, *, limit: int, offset: int) -> list[Recall]:
    """The recalls that pass the filters, newest first."""
    return recalls.select(
        store,
        f"""WHERE (:project = '' OR r.project IN {FAMILY}) AND :agent IN ('', agent) AND :kind IN ('', kind, via)
              AND iif(:quiet = '', :quiet_too OR quiet IS NULL, quiet = :quiet)
            {_NEWEST} LIMIT :limit OFFSET :offset""",
        wanted._asdict() | {"limit": limit, "offset": offset},
    )


def of_entry(store: Store, entry: str, *, limit: int, offset: int) -> list[Recall]:
    """The recalls that included an entry, newest first."""
    newest = f"""SELECT recall FROM {_VERSIONS} CROSS JOIN recall_items ON item = version.id
                 CROSS JOIN recalls r ON r.number = recall WHERE e.id = ?
                 ORDER BY r.at DESC, r.number DESC LIMIT ? OFFSET ?"""
    return recalls.select(store, f"WHERE number IN ({newest}) {_NEWEST}", (entry, limit, offset))


def marked_for(store: Store, entry: str) -> list[Recall]:
    """The recalls in which an entry was marked as not relevant, newest first."""
    marked = f"SELECT recall FROM {_VERSIONS} CROSS JOIN feedback ON item = version.id WHERE e.id = ?"
    return recalls.select(store, f"WHERE id IN ({marked}) {_NEWEST}", (entry,))


def counts(store: Store, entries: Sequence[str]) -> dict[str, int]:
    """How often each entry was handed over."""
    sql = f"""SELECT value, (SELECT count(*) FROM {_VERSIONS} CROSS JOIN recall_items ON item = version.id
                             WHERE e.id = value) FROM json_each(?)"""
    return dict(store.rows(sql, (json.dumps(entries),)))
