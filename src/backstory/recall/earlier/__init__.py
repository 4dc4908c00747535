"""Handing over parts of earlier sessions."""
