"""Choosing what to hand an agent, and recording it."""
