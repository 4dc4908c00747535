"""Known projects, and the project of a directory."""

import os
from typing import NamedTuple

from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Project
from backstory.projects import identity
from backstory.store.database import Store
from backstory.store.families import FAMILY, root_of
from backstory.store.rows import Row
from backstory.text.clean import printable

# The id of a directory's project while nothing is stored about it.
UNSEEN = "unseen"


class Summary(NamedTuple):
    project: Project
    paths: list[str]  # everywhere it has been seen, on any device
    sessions: int
    entries: int
    last_at: int


def of_directory(
    store: Store, directory: str, *, record: bool = True, logged_remote: str | None = None
) -> Project:
    """With `record`, what is learned is kept, so that the project outlives the folder's name.

    `logged_remote` is what an agent's log says, for a folder that is gone.
    """
    place = identity.locate(directory)
    path = printable(place.path)
    for stamp, project in store.rows("SELECT stamp, project FROM places WHERE path = ?", (path,)):
        if stamp == place.stamp if place.git_dir else not logged_remote:
            return get(store, project)
    from backstory.store.projects import finding  # slow to import, and a hook seldom meets a new place

    found = finding.project_of(store, place._replace(path=path), logged_remote, record=record)
    return get(store, found) if found else Project(UNSEEN, identity.name_of(path), path)


def of_given_directory(store: Store, directory: str) -> Project:
    """For a path that someone typed. The folder may be gone, if its project is known."""
    found = of_directory(store, os.path.abspath(directory), record=False)
    if found.id == UNSEEN and not os.path.isdir(directory):
        raise NotFoundError(f"There is no directory {directory}, and no project is known to have been there.")
    return found


def places_here(store: Store, project: str) -> list[str]:
    """The folders in which this device has met a project."""
    return store.column(
        f"SELECT path FROM places WHERE project IN {FAMILY} ORDER BY path", {"project": project}
    )


def note_entry(store: Store, entry: str, directory: str) -> None:
    """Keeps the place in which an entry was saved, so that it can follow if that place leaves its project."""
    sql = "INSERT OR IGNORE INTO entry_places SELECT ?, path FROM places WHERE path = ?"
    store.run(sql, (entry, printable(identity.locate(directory).path)))


def merge(store: Store, project: str, other: str) -> None:
    from backstory.store.projects import known

    known.merge(store, project, other)


def get(store: Store, project: str) -> Project:
    """A project, named after its latest repository or, where only logs tell of it, its topmost folder."""
    root = store.value("SELECT root FROM projects WHERE id = ?", (project,)) or project
    sql = f"""SELECT device, path, remote, root_commit, went_to FROM checkouts WHERE project IN {FAMILY}
              ORDER BY clock DESC"""
    latest: dict[Row, Row] = {}
    for row in store.rows(sql, {"project": root}):
        latest.setdefault(row[:2], row)
    present = sorted(
        (device != store.device, 0 if root_commit else len(path), age, path, remote)
        for age, (device, path, remote, root_commit, went_to) in enumerate(latest.values())
        if not went_to
    )
    if not present:  # it was never seen, or every folder has left it
        return Project(root, next((f"{identity.name_of(path)}-unsorted" for _, path in latest), root))
    path = present[0][3]
    return Project(root, identity.name_of(path), path, next((each[4] for each in present if each[4]), None))


def is_known(store: Store, project: str) -> bool:
    return bool(store.value("SELECT 1 FROM projects WHERE id = ?", (project,)))


def listed(store: Store) -> list[Summary]:
    """The projects with a session or an entry, the most recently used first."""
    rows = store.rows(
        f"""SELECT root, sum(sessions), sum(entries), max(at) FROM (
                SELECT {root_of("s.project")} AS root, count(*) AS sessions, 0 AS entries, max(last_at) AS at
                FROM sessions s WHERE project IS NOT NULL AND turns GROUP BY project
                UNION ALL
                SELECT {root_of("e.project")}, 0, count(*), max(at)
                FROM entries e WHERE project IS NOT NULL AND active GROUP BY project)
            GROUP BY root ORDER BY max(at) DESC, root"""
    )
    paths = f"""SELECT DISTINCT path FROM (
        SELECT path, went_to, max(clock) AS latest FROM checkouts WHERE project IN {FAMILY} GROUP BY device, path)
        WHERE went_to IS NULL OR went_to IN {FAMILY} ORDER BY latest DESC"""
    return [
        Summary(get(store, root), store.column(paths, {"project": root}), sessions, entries, at)
        for root, sessions, entries, at in rows
    ]


def named(store: Store, name: str) -> Project:
    """The project with this id or id prefix, in this folder, or of this name."""
    if not name.strip():
        raise InvalidInputError("A project's id, folder or name is needed, and this is empty.")
    if name.lower().startswith("prj_"):
        sql = "SELECT DISTINCT root FROM projects WHERE id >= ?1 AND id < ?1 || '~'"
        found = [get(store, each) for each in store.column(sql, (name.lower(),))]
    else:
        found = [each.project for each in listed(store) if each.project.name.lower() == name.lower()]
        here = of_directory(store, os.path.abspath(name), record=False)
        is_folder = os.path.isdir(name) or here.path == os.path.realpath(name) or os.path.isabs(name)
        if is_folder and here.id != UNSEEN and here not in found:
            found.append(here)
    if not found:
        raise NotFoundError(
            f"No project has the id, folder or name {name!r}. `backstory projects` lists them."
        )
    if len(found) > 1:
        several = ", ".join(f"{each.id} ({each.path})" for each in found[:5])
        raise InvalidInputError(f"{name!r} fits several projects: {several}. Give an id.")
    return found[0]


def known_directories(store: Store) -> list[str]:
    return store.column(
        "SELECT path FROM places UNION SELECT cwd FROM sessions WHERE device = ? AND cwd IS NOT NULL",
        (store.device,),
    )
