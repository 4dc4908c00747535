"""The worker: one resident process that holds the embedding model and answers hooks on a private socket."""
