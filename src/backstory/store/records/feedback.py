"""The record of feedback on a recall, and deriving from it which marks stand."""

from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.history import Body, Record


class Feedback(Body, kw_only=True):
    """Whether an entry was relevant in a recall. The target is `recall/entry`, and the latest record stands."""

    KIND = "feedback"

    recall: str
    entry: str
    project: str | None
    relevant: bool
    marks: str  # short digests of the entry's words on which the match rested


def derive(store: Store, changed: Record) -> None:
    recall, _, item = changed.target.partition("/")
    store.run("DELETE FROM feedback WHERE item = ? AND recall = ?", (item, recall))
    for _, latest in history.of_target(store, changed.target, Feedback)[-1:]:
        if not latest.relevant:
            store.run(
                "INSERT INTO feedback VALUES (?, ?, ?, ?)", (item, recall, latest.project, latest.marks)
            )
