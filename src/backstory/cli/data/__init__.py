"""Commands that back up, erase and share the store."""
