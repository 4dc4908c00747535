"""The typed body of each kind of record, and how the tables that follow from it are derived."""
