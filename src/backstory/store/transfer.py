"""Reading entries for export."""

from backstory.model import Entry
from backstory.store import entries
from backstory.store.database import Store
from backstory.store.projects import FAMILY


def every_entry(store: Store, project: str | None) -> list[Entry]:
    """Of one project or of the whole store, whatever their status, in the order in which they were written."""
    return entries.select(
        store,
        f"WHERE text != '' AND (:project IS NULL OR e.project IN {FAMILY}) ORDER BY clock, device",
        {"project": project},
    )
