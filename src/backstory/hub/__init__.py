"""One memory on every device: the protocol, both sides of an exchange, and the relay."""
