"""Known projects, and the project of a directory."""

import os
from typing import NamedTuple

from backstory.errors import InvalidInputError, NotFoundError
from backstory.model import Project
from backstory.projects import identity
from backstory.projects.identity import Checkout, Identity, Place
from backstory.store.database import Store, new_id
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
    place = place._replace(path=printable(place.path))
    if not (known := _place(store, place.path)):
        from backstory.text.secrets.redact import redact  # a path that is stored needed no redacting

        place = place._replace(path=redact(place.path))
        known = _place(store, place.path)
    hint = identity.normal_remote(logged_remote) if logged_remote and not place.git_dir else None
    stamp, project = known or ("", "")
    if project and (stamp == place.stamp if place.git_dir else not hint):
        return get(store, project)
    seen = identity.inspect(place.git_dir) if place.git_dir else Identity(hint)
    if not (record and store.writable):
        found = _recognise(store, place, seen or Identity())
        return get(store, found[0]) if found else Project(UNSEEN, _name(place.path), place.path)
    with store.writing():
        return get(store, _record(store, place, seen))


def of_given_directory(store: Store, directory: str) -> Project:
    """For a path that someone typed. The folder may be gone, if its project is known."""
    found = of_directory(store, os.path.abspath(directory), record=False)
    if found.id == UNSEEN and not os.path.isdir(directory):
        raise NotFoundError(f"There is no directory {directory}, and no project is known to have been there.")
    return found


def _place(store: Store, path: str) -> Row | None:
    return next(iter(store.rows("SELECT stamp, project FROM places WHERE path = ?", (path,))), None)


def _record(store: Store, place: Place, seen: Identity | None) -> str:
    from backstory.store import journal  # slow to import, and a hook seldom meets a new place
    from backstory.store.records.projects import Sighting

    project, *same = _recognise(store, place, seen or Identity()) or [new_id("prj")]
    for other in same:
        merge(store, other, project)
    latest = (
        "SELECT project, remote, root_commit FROM checkouts WHERE device = ? AND path = ? ORDER BY clock DESC"
    )
    before = next(iter(store.rows(latest, (store.device, place.path))), None)
    if not before or (seen and (get(store, before[0]).id, *before[1:]) != (get(store, project).id, *seen)):
        journal.append(store, project, Sighting(place.path, *(seen or ())))
    # Git is asked again if it did not answer, or had no commit yet: a first commit does not move the stamp.
    unborn = place.git_dir and seen and not seen.root_commit and not seen.remote
    stamp = "" if seen is None or unborn else place.stamp
    store.run("INSERT OR REPLACE INTO places VALUES (?, ?, ?)", (place.path, stamp, project))
    return project


def _recognise(store: Store, place: Place, seen: Identity) -> list[str]:
    known = store.select(
        Checkout,
        """WITH known AS (SELECT root, c.* FROM checkouts c JOIN projects p ON p.id = c.project)
           SELECT root AS project, path, remote, root_commit, device = :device AS local FROM known WHERE root IN (
               SELECT root FROM known WHERE path = :path OR remote = :remote OR root_commit = :root_commit)
           ORDER BY clock DESC""",
        {"device": store.device, "path": place.path, **seen._asdict()},
    )
    return identity.recognise(place.path, seen, known)


def merge(store: Store, project: str, other: str) -> None:
    from backstory.store import journal
    from backstory.store.records.projects import Merge

    journal.append(store, project, Merge(other))


def get(store: Store, project: str) -> Project:
    root = store.value("SELECT root FROM projects WHERE id = ?", (project,)) or project
    # Named after its latest repository or, where only logs tell of it, its topmost folder.
    seen = store.rows(
        f"""SELECT path, remote FROM checkouts WHERE project IN {FAMILY}
            ORDER BY device = :device DESC, iif(root_commit IS NULL, length(path), 0), clock DESC""",
        {"project": root, "device": store.device},
    )
    if not seen:
        return Project(root, root)
    return Project(root, _name(seen[0][0]), seen[0][0], next((remote for _, remote in seen if remote), None))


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
    paths = f"SELECT DISTINCT path FROM checkouts WHERE project IN {FAMILY} ORDER BY clock DESC"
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


def _name(path: str) -> str:
    return os.path.basename(path.replace("\\", "/").rstrip("/")) or path
