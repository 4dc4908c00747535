"""Bringing the store up to date with the agents' logs and with the hub."""
