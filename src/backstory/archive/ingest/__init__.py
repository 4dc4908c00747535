"""Reading the agents' logs into the archive."""
