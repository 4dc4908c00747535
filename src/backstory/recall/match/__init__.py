"""Matching a prompt to entries."""
