"""Reading feedback: the recalls in which an entry was marked as not relevant."""

import json
from collections.abc import Iterable

from backstory.store.database import Store
from backstory.store.families import root_of


def of_entries(store: Store, entries: Iterable[str], project: str | None) -> list[tuple[str, str, str, str]]:
    """The entry, the marked version's id and text, and the marks, for all feedback on these entries in this project."""
    return store.rows(
        f"""SELECT e.id, item, version.text, marks FROM entries e
            CROSS JOIN entries version ON version.lineage = e.lineage CROSS JOIN feedback ON item = version.id
            WHERE e.id IN (SELECT value FROM json_each(?)) AND {root_of("feedback.project")} IS ?""",
        (json.dumps(list(entries)), project),
    )


def of_item(store: Store, item: str, project: str | None) -> list[str]:
    """The marks of each piece of feedback on one item in this project."""
    sql = f"SELECT marks FROM feedback WHERE item = ? AND {root_of('feedback.project')} IS ?"
    return store.column(sql, (item, project))


def dismissed(store: Store, recalls: Iterable[str]) -> set[tuple[str, str]]:
    """Recall and entry, for each item of these recalls that is marked as not relevant."""
    sql = "SELECT recall, item FROM feedback WHERE recall IN (SELECT value FROM json_each(?))"
    return set(store.rows(sql, (json.dumps(list(recalls)),)))
