"""The records of a project: where it was seen, which other project it is, and whether recall is paused there."""

from msgspec import UNSET, UnsetType, convert, field

from backstory.projects.remotes import respelled
from backstory.store.database import Store
from backstory.store.families import root_of
from backstory.store.records import history
from backstory.store.records.history import Body, Record


class Sighting(Body):
    """The target project was found in this folder, on the record's device."""

    KIND = "checkout"

    path: str
    remote: str | None = None
    root_commit: str | None = None


class Placement(Body):
    """A folder of any device is in the target project or, with `went_to`, has left it for that one."""

    KIND = "placement"

    on: str  # the folder's device
    path: str
    remote: str | None = None
    root_commit: str | None = None
    went_to: str | None = None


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
    seen = convert(record.body, Sighting)
    _add_checkout(store, record, Placement(record.device, seen.path, seen.remote, seen.root_commit))


def derive_placement(store: Store, record: Record) -> None:
    placed = convert(record.body, Placement)
    is_new = not store.value("SELECT 1 FROM checkouts WHERE record = ?", (record.id,))
    _add_checkout(store, record, placed)
    if placed.went_to and is_new:
        # What this device keeps off the hub must not get there by way of a split.
        store.run(
            f"""INSERT OR IGNORE INTO kept_off SELECT ?2 FROM kept_off JOIN projects p USING (id)
                WHERE p.root = {root_of("?1")}""",
            (record.target, placed.went_to),
        )


def _add_checkout(store: Store, record: Record, placed: Placement) -> None:
    _add_projects(store, record.target)
    store.run(
        "REPLACE INTO checkouts VALUES (:id, :target, :on, :clock, :path, :remote, :root_commit, :went_to)",
        history.given(placed) | record._asdict() | {"remote": placed.remote and respelled(placed.remote)},
    )


def derive_merge(store: Store, record: Record) -> None:
    both = (record.target, convert(record.body, Merge).other)
    _add_projects(store, *both)
    # The smallest id is the root, whichever order the merges arrive in.
    roots = sorted(store.column("SELECT root FROM projects WHERE id IN (?, ?)", both))
    store.run("UPDATE projects SET root = ? WHERE root = ?", (roots[0], roots[-1]))


def _add_projects(store: Store, *ids: str) -> None:
    store.run_many("INSERT OR IGNORE INTO projects VALUES (?1, ?1)", [(each,) for each in ids])
