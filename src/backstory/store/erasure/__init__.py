"""Purging and redacting what is stored."""
