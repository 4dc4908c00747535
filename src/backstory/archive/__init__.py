"""The archive of sessions: reading logs into it, and finding things in it."""
