"""Reading the checkouts of known projects, and merging those that are one."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from backstory.projects import checkouts, remotes
from backstory.projects.checkouts import Checkout
from backstory.store import journal
from backstory.store.database import Store, Values
from backstory.store.families import FAMILY, root_of
from backstory.store.records.projects import Merge

_ALL = "FROM checkouts c JOIN projects p ON p.id = c.project"


class _Seen(NamedTuple):
    project: str
    device: str
    path: str
    remote: str | None
    root_commit: str | None
    clock: int
    went_to: str | None


def every_checkout(store: Store) -> list[Checkout]:
    return _select(store, "1", ())


def of_project(store: Store, project: str) -> list[Checkout]:
    return _select(store, f"root = {root_of(':project')}", {"project": project})


def around(store: Store, paths: Sequence[str], remote: str | None, root_commit: str | None) -> list[Checkout]:
    """The checkouts of each project that has had one of these paths, this remote or this first commit."""
    sharing = "path IN (SELECT value FROM json_each(?)) OR remote = ? OR root_commit = ?"
    return _select(
        store, f"root IN (SELECT root {_ALL} WHERE {sharing})", (json.dumps(paths), remote, root_commit)
    )


def _select(store: Store, where: str, values: Values) -> list[Checkout]:
    """Checkouts, the latest first. Each sums up all that was seen of one folder in one project."""
    sql = f"""SELECT root, device, path, remote, root_commit, clock, {root_of("went_to")} {_ALL}
              WHERE {where} ORDER BY clock DESC, record"""
    histories = defaultdict(list)
    for seen in map(_Seen._make, store.rows(sql, values)):
        histories[seen[:3]].append(seen._replace(remote=identifying(seen.remote)))
    return [
        Checkout(
            *history[0][:5],
            tuple(dict.fromkeys(each.remote for each in reversed(history))),
            tuple(each.clock for each in reversed(history)),
            history[0].went_to,
        )
        for history in histories.values()
    ]


def identifying(remote: str | None) -> str | None:
    """A stored remote in today's spelling. A relative path is none, for it names something else in each folder."""
    return remotes.respelled(remote) if remote and not remote.startswith("..") else None


def coverage(store: Store, project: str) -> tuple[list[str], list[str]]:
    """Every folder, on any device, and every remote whose work a project holds."""
    own = [each for each in of_project(store, project) if not each.has_parted]
    ran_in = store.rows(
        f"SELECT DISTINCT device, cwd FROM sessions WHERE project IN {FAMILY}", {"project": project}
    )
    worktrees = [cwd for device, cwd in ran_in if cwd and not checkouts.holder(own, device, cwd)]
    folders = {each.path for each in own}.union(worktrees)
    return sorted(folders), sorted({remote for each in own for remote in each.remotes if remote})


def merge(store: Store, project: str, other: str) -> None:
    journal.append(store, project, Merge(other))


def join_clones(store: Store) -> None:
    """Merges the projects that devices made apart for one repository."""
    with store.writing():
        for project, *others in list(checkouts.duplicates(every_checkout(store))):
            for other in others:
                merge(store, other, project)


def mixed(store: Store) -> list[str]:
    """The projects whose checkouts have gone different ways, unless they were merged since."""
    by_project = defaultdict(list)
    for each in every_checkout(store):
        by_project[each.project].append(each)
    merged = f"SELECT 1 FROM records WHERE target IN {FAMILY} AND +kind = 'merge' AND clock > :clock"
    return [
        project
        for project, own in by_project.items()
        if (clock := checkouts.parted_at(own))
        and not store.value(merged, {"project": project, "clock": clock})
    ]
