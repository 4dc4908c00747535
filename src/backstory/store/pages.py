"""What only the UI's pages ask of the store."""

import posixpath
from collections import Counter

from backstory.store.database import Store


def project_names(store: Store) -> list[tuple[str, str]]:
    """Each project's id and name, in order of name. Projects that share a name go by their paths."""
    paths: dict[str, str] = dict(
        store.rows(
            """SELECT root, path FROM checkouts c JOIN projects p ON p.id = c.project
               ORDER BY device = ?, root_commit IS NOT NULL, clock""",
            (store.device,),
        )
    )
    names = {root: posixpath.basename(path.replace("\\", "/").rstrip("/")) for root, path in paths.items()}
    uses = Counter(names.values())
    ordered = sorted(names.items(), key=lambda pair: pair[1].casefold())
    return [(root, name if uses[name] == 1 and name else f"{name} ({paths[root]})") for root, name in ordered]


def devices(store: Store) -> dict[str, str]:
    """Names by id, or nothing while all sessions are from this device."""
    others = store.column("SELECT DISTINCT device FROM sessions WHERE device != ?", (store.device,))
    return {store.device: "this device"} | {device: device for device in others} if others else {}
