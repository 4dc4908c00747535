"""Purging and redacting what is stored."""

from backstory.store.database import Store


def has_traces(store: Store) -> bool:
    """Whether something was erased since the store's file was last wiped."""
    return bool(store.value("SELECT 1 FROM meta WHERE key = 'traces'"))
