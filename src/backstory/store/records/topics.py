"""The records of a topic or of a binding to one, and deriving both from them."""

from msgspec import UNSET, UnsetType

from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.history import Body, Record


class TopicChange(Body, kw_only=True):
    """Sets some fields of a topic (`top_…`) or of a binding (`bnd_…`). The first record sets them all."""

    KIND = "topic"

    project: str | UnsetType = UNSET
    name: str | UnsetType = UNSET  # the topic's, or that of the session or branch that is bound
    spec: str | UnsetType = UNSET
    review: bool | UnsetType = UNSET
    closed: bool | UnsetType = UNSET
    binds: str | UnsetType = UNSET  # "session" or "branch"
    topic: str | UnsetType | None = UNSET  # None unbinds


def derive(store: Store, changed: Record) -> None:
    changes = history.of_target(store, changed.target, TopicChange)
    store.run("DELETE FROM topics WHERE id = ?", (changed.target,))
    store.run("DELETE FROM bindings WHERE id = ?", (changed.target,))
    if not (first := next((record for record, change in changes if change.project is not UNSET), None)):
        return  # purged, or a change that arrived before its topic
    state = first._asdict()
    for _, change in changes:
        state |= history.given(change)
    if "binds" in state:
        store.run(
            "INSERT INTO bindings VALUES (:target, :device, :clock, :project, :binds, :name, :topic)", state
        )
    else:
        store.run("INSERT INTO topics VALUES (:target, :project, :name, :spec, :review, :closed, :at)", state)
