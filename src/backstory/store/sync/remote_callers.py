"""The project that a caller on another machine means. Its folders are not on the hub's disk."""

import ntpath

from backstory.projects import checkouts
from backstory.projects.identity import is_inside
from backstory.projects.remotes import normal_remote
from backstory.store import projects
from backstory.store.database import Store
from backstory.store.projects import known


def project(store: Store, name: str, *, record: bool = False) -> str:
    """The id of the project named by an id, a git remote, or a path inside a checkout that a device reported.

    With `record`, a remote that is not known becomes a project.
    """
    if name.startswith("prj_"):
        return str(store.value("SELECT root FROM projects WHERE id = ?", (name,)) or projects.UNSEEN)
    remote = normal_remote(name)
    seen = known.every_checkout(store)
    claims = checkouts.claims(seen)
    if found := claims.get(name) or claims.get(remote):
        return found[0]
    if name.startswith("/") or ntpath.isabs(name):
        # Only repositories: any folder lies in some device's home. One path may hold different ones on two devices.
        around = [
            each
            for each in checkouts.present(seen)
            if (each.remote or each.root_commit) and is_inside(name, each.path)
        ]
        longest = max((len(each.path) for each in around), default=0)
        inside = {each.project for each in around if len(each.path) == longest}
        return inside.pop() if len(inside) == 1 else projects.UNSEEN
    if record and "." in remote.partition("/")[0].strip(".") and "/" in remote:
        return projects.of_directory(store, remote, logged_remote=name).id
    return projects.UNSEEN
