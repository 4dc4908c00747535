"""Values as JSON and as plain text."""
