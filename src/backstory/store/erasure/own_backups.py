"""Erasing in the backups that Backstory makes by itself, as far as that leaves them fit for their purpose."""

import os
from contextlib import suppress

from backstory.errors import StoreError
from backstory.store import database, erasure
from backstory.store.database import Store

# One from before an upgrade must stay in its old format, and one from before a rebuild is damaged.
_REACHED = "before-restore-"
_FAILED = "not-erased"


def wipe_all(store: Store) -> None:
    """Clears the traces of what was erased, from the store and from those that restores replaced."""
    if not erasure.has_traces(store):
        return
    from backstory.store.erasure import purges  # every sync comes here, and few have erased anything

    for folder in _folders(store.home):
        if _is_reachable(folder):
            os.close(os.open(failed := os.path.join(folder, _FAILED), os.O_CREAT | os.O_WRONLY, 0o600))
            with suppress(
                StoreError, FileNotFoundError
            ):  # if it is damaged or of an older format, `unreached` says so
                with database.open_store(folder, migrating=False) as backup:
                    purges.carry_over(store, backup)
                os.remove(failed)
    purges.wipe(store)  # last, so that after a kill the traces still call for all of this


def unreached(home: str) -> list[str]:
    """The backups in Backstory's own folder that keep erased text."""
    return [
        each
        for each in _folders(home)
        if not _is_reachable(each) or os.path.exists(os.path.join(each, _FAILED))
    ]


def _is_reachable(folder: str) -> bool:
    return os.path.basename(folder).startswith(_REACHED)


def _folders(home: str) -> list[str]:
    names = os.listdir(own) if os.path.isdir(own := database.backups(home)) else []
    return sorted(
        folder for name in names if os.path.isfile(database.path(folder := os.path.join(own, name)))
    )
