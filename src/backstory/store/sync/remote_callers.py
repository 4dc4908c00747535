"""The project that a caller on another machine means. Its folders are not on the hub's disk."""

import ntpath

from backstory.projects.identity import normal_remote
from backstory.store import projects
from backstory.store.database import Store


def project(store: Store, name: str, *, record: bool = False) -> str:
    """The id of the project named by an id, a git remote, or a path inside a checkout that a device reported.

    With `record`, a remote that is not known becomes a project.
    """
    if name.startswith("prj_"):
        return str(store.value("SELECT root FROM projects WHERE id = ?", (name,)) or projects.UNSEEN)
    remote = normal_remote(name)
    known = "FROM checkouts c JOIN projects p ON p.id = c.project"
    if found := store.value(
        f"SELECT root {known} WHERE remote IN (?, ?) ORDER BY clock DESC", (name, remote)
    ):
        return str(found)
    if name.startswith("/") or ntpath.isabs(name):
        # Only repositories: any folder lies in some device's home. One path may hold different ones on two devices.
        inside = store.rows(
            f"""SELECT DISTINCT root, length(path) {known} WHERE coalesce(remote, root_commit) IS NOT NULL
                AND instr(replace(?, '\\', '/') || '/', replace(path, '\\', '/') || '/') = 1 ORDER BY 2 DESC LIMIT 2""",
            (name,),
        )
        return (
            str(inside[0][0]) if len({length for _, length in inside}) == len(inside) > 0 else projects.UNSEEN
        )
    if record and "." in remote.partition("/")[0].strip(".") and "/" in remote:
        return projects.of_directory(store, remote, logged_remote=name).id
    return projects.UNSEEN
