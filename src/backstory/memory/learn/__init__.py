"""Learning from the history: a model reads a `digest`, and what passes the `checks` becomes `proposals`."""
