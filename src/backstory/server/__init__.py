"""The hub's process: its routes, tokens, change log and admin pages."""
