"""Answering an agent's hook."""
