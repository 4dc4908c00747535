"""Telling which project a directory belongs to."""
