"""Fixes: what a session did between a command's failure and its passing. They are worked out on request."""
