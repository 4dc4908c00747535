"""Reporting how Backstory is doing: `status`, `doctor` and the overview page."""
