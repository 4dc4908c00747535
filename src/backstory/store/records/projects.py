"""The records of a project: where it was seen, which other project it is, and whether recall is paused there."""

from msgspec import UNSET, UnsetType, convert, field

from backstory.store.database import Store
from backstory.store.records import history
from backstory.store.records.history import Body, Record


class Sighting(Body):
    """The target project was found in this folder, on the record's device."""

    KIND = "checkout"

    path: str
    remote: str | None = None
    root_commit: str | None = None


class Merge(Body):
    """The target project and this other one are the same."""

    KIND = "merge"

    other: str = field(name="with")


class Switch(Body, kw_only=True):
    """Pauses or resumes recall in the target project. With a target of its own, it sets the preamble's text."""

    KIND = "switch"

    paused: bool | UnsetType = UNSET
    text: str | UnsetType = UNSET


def derive_sighting(store: Store, record: Record) -> None:
    _add_projects(store, record.target)
    store.run(
        "REPLACE INTO checkouts VALUES (:id, :target, :device, :clock, :path, :remote, :root_commit)",
        history.given(convert(record.body, Sighting)) | record._asdict(),
    )


def derive_merge(store: Store, record: Record) -> None:
    both = (record.target, convert(record.body, Merge).other)
    _add_projects(store, *both)
    # The smallest id is the root, whichever order the merges arrive in.
    roots = sorted(store.column("SELECT root FROM projects WHERE id IN (?, ?)", both))
    store.run("UPDATE projects SET root = ? WHERE root = ?", (roots[0], roots[-1]))


def _add_projects(store: Store, *ids: str) -> None:
    store.run_many("INSERT OR IGNORE INTO projects VALUES (?1, ?1)", [(each,) for each in ids])
