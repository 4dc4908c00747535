"""Processes that outlive a hook: the background sync and the worker."""
