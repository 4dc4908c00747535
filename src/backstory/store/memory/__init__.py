"""The tables of entries, suggestions, topics and switches."""
