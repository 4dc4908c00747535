"""Feedback: the recalls in which an entry was marked as not relevant. A record's target is `recall/entry`."""

import json
from collections.abc import Iterable

from backstory.store import records
from backstory.store.database import Store
from backstory.store.projects import root_of


def derive(store: Store, changed: records.Record) -> None:
    recall, _, item = changed.target.partition("/")
    history = [
        record.body for record in records.of_target(store, changed.target) if record.kind == "feedback"
    ]
    store.run("DELETE FROM feedback WHERE item = ? AND recall = ?", (item, recall))
    if history and not history[-1]["relevant"]:
        values = (item, recall, history[-1]["project"], history[-1]["marks"])
        store.run("INSERT INTO feedback VALUES (?, ?, ?, ?)", values)


def of_entries(store: Store, entries: Iterable[str], project: str | None) -> list[tuple[str, str]]:
    """Entry and marks, for all that stands against these entries in this project."""
    return store.rows(
        f"""SELECT item, marks FROM feedback
            WHERE item IN (SELECT value FROM json_each(?)) AND {root_of("feedback.project")} IS ?""",
        (json.dumps(list(entries)), project),
    )


def dismissed(store: Store, recalls: Iterable[str]) -> set[tuple[str, str]]:
    """Recall and entry, for each item of these recalls that is marked as not relevant."""
    sql = "SELECT recall, item FROM feedback WHERE recall IN (SELECT value FROM json_each(?))"
    return set(store.rows(sql, (json.dumps(list(recalls)),)))
