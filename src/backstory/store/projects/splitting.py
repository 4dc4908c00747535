"""Taking folders out of a project, with the sessions, entries and topics that came from them."""

from collections.abc import Sequence
from typing import NamedTuple

from backstory.projects import checkouts
from backstory.projects.checkouts import Checkout
from backstory.store import journal
from backstory.store.archive import sessions, steps
from backstory.store.database import Store, new_id
from backstory.store.families import FAMILY, root_of
from backstory.store.memory import switches
from backstory.store.projects import belongings, known
from backstory.store.projects.belongings import Belongings
from backstory.store.records.entries import Amendment
from backstory.store.records.projects import Placement, Switch
from backstory.store.records.topics import TopicChange

# The author of a change of scope that follows a folder, as opposed to one that somebody chose.
_AUTHOR = "split"


class Plan(NamedTuple):
    project: str
    sides: dict[str, list[Checkout]]  # by the id that each will have
    belongings: Belongings


def plan(store: Store, project: str) -> Plan:
    """How a project falls apart: one side for each remote, and for each folder without one."""
    sides = {new_id("prj"): side for side in checkouts.sides(known.of_project(store, project))}
    found = belongings.sort(
        store, project, {each.folder: name for name, side in sides.items() for each in side}
    )
    if not all([*found.sessions.values(), *found.entries.values(), *found.topics.values()]):
        return Plan(project, sides, found)  # what is in doubt stays behind, where no side sees it
    sides = {project if not index else name: side for index, (name, side) in enumerate(sides.items())}
    by_folder = {each.folder: name for name, side in sides.items() for each in side}
    return Plan(project, sides, belongings.sort(store, project, by_folder))


def split(store: Store, planned: Plan) -> None:
    with store.writing():
        for project, side in planned.sides.items():
            if project != planned.project:
                _leave(store, side, project, planned.belongings)
                for each in side:
                    journal.append(store, project, _placement(each, None))
        follow(store)


def part(store: Store, folders: Sequence[Checkout], project: str) -> None:
    """Takes the folders of one repository out of their project and into another. The caller holds a transaction."""
    found = belongings.sort(store, folders[0].project, {each.folder: project for each in folders})
    _leave(store, folders, project, found)
    follow(store)


def note_move(store: Store, checkout: Checkout) -> None:
    """Records that a repository is no longer in this folder, so that its remote of that time leads nowhere."""
    journal.append(store, checkout.project, _placement(checkout, checkout.project))


def follow(store: Store) -> None:
    """Moves sessions after the folders that have left their projects, on whichever device that was decided."""
    left = f"SELECT DISTINCT {root_of('project')} FROM checkouts WHERE {root_of('went_to')} != {root_of('project')}"
    with store.writing():
        for project in store.column(left):
            folders = known.of_project(store, project)
            sides = {each.folder: each.went_to for each in folders if each.went_to and each.has_parted}
            for number, side in belongings.sessions(store, project, folders, sides).items():
                if side:
                    _move_session(store, number, side)
            store.run_many(
                f"UPDATE places SET project = :side WHERE path = :path AND project IN {FAMILY}",
                [
                    {"side": side, "path": path, "project": project}
                    for (device, path), side in sides.items()
                    if device == store.device
                ],
            )


def _leave(store: Store, folders: Sequence[Checkout], project: str, found: Belongings) -> None:
    old = folders[0].project
    # First, for this also keeps the new project off the hub if the old one is.
    for each in folders:
        journal.append(store, old, _placement(each, project))
    if switches.is_paused(store, old):
        journal.append(store, project, Switch(paused=True))
    versions = f"""SELECT id FROM entries WHERE lineage = (SELECT lineage FROM entries WHERE id = :entry)
                   AND project IN {FAMILY} ORDER BY clock"""
    for current in (each for each, side in found.entries.items() if side == project):
        for entry in store.column(versions, {"entry": current, "project": old}):
            journal.append(store, entry, Amendment(author=_AUTHOR, project=project, domain=None))
    for topic in (each for each, side in found.topics.items() if side == project):
        journal.append(store, topic, TopicChange(project=project))


def _placement(checkout: Checkout, went_to: str | None) -> Placement:
    return Placement(checkout.device, checkout.path, checkout.remote, checkout.root_commit, went_to)


def _move_session(store: Store, number: int, project: str) -> None:
    device = store.value(
        "UPDATE sessions SET project = ? WHERE number = ? RETURNING device", (project, number)
    )
    store.run("UPDATE suggestions SET project = ? WHERE step BETWEEN ? AND ?", (project, *steps.span(number)))
    if device == store.device:  # only its own device can place a worktree's session, so it tells the others
        sessions.touch(store, number, store.tick())
