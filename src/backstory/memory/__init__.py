"""Entries: writing, correcting and forgetting them, and importing the agents' memory files."""
