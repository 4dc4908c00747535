"""Connecting agents to Backstory, and disconnecting them."""
