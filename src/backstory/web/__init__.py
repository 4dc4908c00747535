"""The admin UI: server-rendered pages over the same functions as the command line."""
