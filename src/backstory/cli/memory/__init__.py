"""Commands for entries, suggestions and topics."""
