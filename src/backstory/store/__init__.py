"""All SQL. One SQLite database, changed only by numbered migrations."""
