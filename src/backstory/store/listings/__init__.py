"""The lists and counts that the admin UI shows."""
